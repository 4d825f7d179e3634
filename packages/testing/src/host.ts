import { existsSync, mkdtempSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { listen } from "@reddwarf/daemon";

export const REPOSITORY = fileURLToPath(new URL("../../..", import.meta.url));

export type Daemon = "apiserver" | "scheduler" | "controller" | "node-agent";

/** The command that runs a built program: `reddwarf`, or one daemon on its own. */
export function built(app: Daemon | "cli"): string[] {
  const path = join(REPOSITORY, "apps", app, "dist", app === "cli" ? "reddwarf.js" : `reddwarf-${app}.js`);
  if (!existsSync(path)) throw new Error(`${path} is missing: run pnpm build`);
  return [process.execPath, path];
}

export function scratchDirectory(): string {
  return mkdtempSync(join(tmpdir(), "reddwarf-test-"));
}

export async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listen(server, "127.0.0.1", 0);
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** What scripts/test installed comes first. An absolute path is looked for only there. */
export function findProgram(name: string): string | undefined {
  const directories = [
    join(REPOSITORY, ".tools", "bin"),
    ...(process.env.PATH ?? "").split(delimiter),
    "/usr/sbin",
  ];
  return directories.map((directory) => resolve(directory, name)).find(existsSync);
}
