// Packs the built programs into one npm tarball that needs nothing but Node: `node scripts/pack.js DIRECTORY`.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const REPOSITORY = resolve(import.meta.dirname, "..");
const ALSO_SHIPPED = ["README.md", "docs", "examples"];

const manifestOf = (directory) => JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));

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

const destination = resolve(process.argv[2] ?? ".");
const staging = mkdtempSync(join(tmpdir(), "reddwarf-pack-"));
try {
  stage(staging);
  mkdirSync(destination, { recursive: true });
  const packing = ["pack", "--offline", "--json", "--pack-destination", destination];
  const [{ filename }] = JSON.parse(execFileSync("npm", packing, { cwd: staging, encoding: "utf8" }));
  console.log(join(destination, filename));
} finally {
  rmSync(staging, { recursive: true });
}
