import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeNotices } from "./notices.js";
import { manifestOf, REPOSITORY } from "./tarball.js";

/** Puts the built programs in a package's `dist`, and their libraries' notices beside it. */
export function gatherPrograms(directory) {
  const builds = readdirSync(join(REPOSITORY, "apps"))
    .map((name) => join(REPOSITORY, "apps", name))
    .filter((app) => manifestOf(app).bin)
    .map((app) => join(app, "dist"));
  // Chunks are named by their content, so the programs can share one directory.
  for (const build of builds) cpSync(build, join(directory, "dist"), { recursive: true });
  rmSync(join(directory, "dist", "libraries.json"));
  const libraries = builds.flatMap((build) =>
    JSON.parse(readFileSync(join(build, "libraries.json"), "utf8")),
  );
  writeNotices(directory, libraries);
}
