// Packs the built programs into one npm tarball that needs nothing but Node: `node scripts/pack.js DIRECTORY`.
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NOTICES } from "./notices.js";
import { gatherPrograms } from "./programs.js";
import { manifestOf, packStaged, REPOSITORY } from "./tarball.js";

function stage(directory) {
  const { name, version, description, type, engines, bin, files } = manifestOf(REPOSITORY);
  gatherPrograms(directory);
  for (const path of files.filter((each) => each !== "dist" && each !== NOTICES))
    cpSync(join(REPOSITORY, path), join(directory, path), { recursive: true });

  const manifest = { name, version, description, type, engines, bin };
  writeFileSync(join(directory, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}

await packStaged(stage, process.argv[2]);
