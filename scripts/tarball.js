import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const REPOSITORY = resolve(import.meta.dirname, "..");

export const manifestOf = (directory) => JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));

/** Packs what `stage` puts in a scratch directory, and prints the tarball's path. */
export async function packStaged(stage, directory = ".") {
  const destination = resolve(directory);
  const staging = mkdtempSync(join(tmpdir(), "reddwarf-pack-"));
  try {
    await stage(staging);
    mkdirSync(destination, { recursive: true });
    const packing = ["pack", "--offline", "--json", "--pack-destination", destination];
    const [{ filename }] = JSON.parse(execFileSync("npm", packing, { cwd: staging, encoding: "utf8" }));
    console.log(join(destination, filename));
  } finally {
    rmSync(staging, { recursive: true });
  }
}
