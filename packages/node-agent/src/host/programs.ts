import { spawn, type SpawnOptions } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, join } from "node:path";

export const STANDARD_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** For the host's tools. The agent's own environment may hold credentials, and stays with it. */
export const TOOL_ENVIRONMENT = {
  PATH: [process.env.PATH, STANDARD_PATH].filter(Boolean).join(delimiter),
  LC_ALL: "C",
};

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findTool(name: string): string | undefined {
  return TOOL_ENVIRONMENT.PATH.split(delimiter)
    .map((directory) => join(directory, name))
    .find(isExecutable);
}

/** One word for a POSIX shell, whatever it holds. */
export function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/**
 * Resolves with a program's output, or rejects with its complaint. It runs in a session of its own, so
 * that a Ctrl-C meant for the agent never leaves its work half done.
 */
export function runTool(
  [program = "", ...args]: readonly string[],
  { input, ...options }: Pick<SpawnOptions, "cwd" | "env"> & { input?: string } = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env: TOOL_ENVIRONMENT, detached: true, ...options });
    let output = "";
    let complaint = "";
    child.on("error", reject).on("close", (code, signal) => {
      if (code === 0) resolve(output);
      else reject(new Error(complaint.trim() || `${basename(program)} ended with ${String(code ?? signal)}`));
    });
    child.stdout.setEncoding("utf8").on("data", (text: string) => (output += text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (complaint += text));
    child.stdin.on("error", () => undefined).end(input);
  });
}
