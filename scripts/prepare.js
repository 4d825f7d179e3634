// npm runs this in its own clone when it installs Reddwarf from git, and then packs the `files` of package.json.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gatherPrograms } from "./programs.js";
import { REPOSITORY } from "./tarball.js";

// npm runs it twice: in an inner install that fetches the clone's tools, and as it packs. pnpm runs it in a checkout.
const isPacking = process.env.npm_package_resolved && !process.env._PACOTE_NO_PREPARE_;
const isForNpm = process.env.npm_config_user_agent?.startsWith("npm/");

function build() {
  // Else the build's own installs would be global too.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_config_(global|location|user_agent)$/i.test(name)),
  );
  execFileSync("bash", ["-ec", "source scripts/tools.sh; build"], { cwd: REPOSITORY, env, stdio: "inherit" });
  gatherPrograms(REPOSITORY);
}

/** The inner install inherits `--global`, and leaves a link to this passing clone where the package is to go. */
function takeBackLink() {
  const place = join(process.env.npm_config_global_prefix ?? "", "lib", "node_modules", "reddwarf");
  if (!existsSync(place) || !lstatSync(place).isSymbolicLink()) return;
  if (realpathSync(place) !== realpathSync(REPOSITORY) || !/[/]git-clone\w+$/.test(REPOSITORY)) return;
  rmSync(place);
  mkdirSync(place);
}

if (isForNpm && isPacking) {
  takeBackLink();
  build();
}
