// Needs npm's registry, and a minute: `pnpm test:git-install`. It installs what is committed.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { REPOSITORY, run, scratchDirectory } from "@reddwarf/testing";
import { aHost } from "./fixture";

(process.env.GIT_INSTALL ? describe : describe.skip)("npm installs from git (pnpm test:git-install)", () => {
  const url = `git+${pathToFileURL(REPOSITORY).href.replace(/\/$/, "")}`;
  // What pnpm tells its scripts would reach npm.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(config_user_agent|package|lifecycle|exec)/.test(name),
    ),
  );

  test.each([
    ["globally, and again over that", ["--global"], 2, "bin", "lib/node_modules"],
    ["into a project", [], 1, "node_modules/.bin", "node_modules"],
  ])(
    "%s",
    async (_name, flags, times, bin, modules) => {
      const prefix = scratchDirectory();
      const host = await aHost("data", [join(prefix, bin, "reddwarf")]);
      try {
        for (let time = 0; time < times; time++)
          expect(
            await run(["npm", "install", ...flags, ...(flags.length ? ["--prefix", prefix] : []), url], {
              cwd: prefix,
              env,
            }),
          ).toMatchObject({ code: 0 });
        expect(readFileSync(join(prefix, modules, "reddwarf/THIRD-PARTY-NOTICES.txt"), "utf8")).toMatch(
          /^express \d/m,
        );
        await host.up("--runtime", "simulated");
        expect(await host.kubectl("get", "nodes")).toContain("Ready");
      } finally {
        await host.remove();
        rmSync(prefix, { recursive: true });
      }
    },
    900_000,
  );
});
