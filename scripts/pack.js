// Packs the built programs into one npm tarball that needs nothing but Node: `node scripts/pack.js DIRECTORY`.
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { manifestOf, packStaged, REPOSITORY } from "./tarball.js";

const ALSO_SHIPPED = ["README.md", "docs", "examples"];

function stage(directory) {
  const apps = readdirSync(join(REPOSITORY, "apps"))
    .map((name) => join(REPOSITORY, "apps", name))
    .filter((app) => manifestOf(app).bin);
  // Chunks are named by their content, so the programs can share one directory.
  for (const app of apps) cpSync(join(app, "dist"), join(directory, "dist"), { recursive: true });
  for (const path of ALSO_SHIPPED) cpSync(join(REPOSITORY, path), join(directory, path), { recursive: true });

  const { name, version, description, type, engines } = manifestOf(REPOSITORY);
  const bin = Object.assign({}, ...apps.map((app) => manifestOf(app).bin));
  const manifest = { name, version, description, type, engines, bin };
  writeFileSync(join(directory, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}

await packStaged(stage, process.argv[2]);
