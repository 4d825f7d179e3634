import { spawn } from "node:child_process";
import type { Readable } from "node:stream";
import { findTool, quote, runTool, TOOL_ENVIRONMENT } from "../../host/programs";
import { sendSignal, signalNumber } from "../../host/signals";
import type { ExecRequest, ExecSession, TerminalSize } from "../runtime";

export interface HostCommand extends ExecRequest {
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string>>;
  /** Exit codes that mean others. */
  readonly exitCodes?: Readonly<Record<number, number>>;
  /** What opens the terminal. illumos' script(1) can't be given a command, and its package manager needs Python. */
  readonly opener?: "script" | "python3";
}

const NOT_RUNNABLE = 126;
const PYTHON_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

/** Runs a command on the host in a session of its own, with pipes or on a terminal. */
export function startSession({
  command,
  terminal,
  env = TOOL_ENVIRONMENT,
  exitCodes = {},
  opener,
  ...options
}: HostCommand): ExecSession {
  const [program = "", ...args] = terminal ? onTerminal(command, terminal, opener) : command;
  const child = spawn(program, args, {
    ...options,
    env: terminal ? { TERM: "xterm", ...env, SHELL: "/bin/sh" } : env,
    detached: true,
    stdio: terminal ? ["pipe", "pipe", "pipe", "pipe"] : "pipe",
  });
  child.stdin.on("error", () => undefined);
  let hasEnded = false;
  const exited = new Promise<number>((resolve) => {
    child.on("error", (error) => child.stderr.push(`${error.message}\n`));
    child.on("close", (code, signal) => {
      hasEnded = true;
      resolve(
        signal
          ? 128 + signalNumber(signal)
          : code === null || code < 0
            ? NOT_RUNNABLE
            : (exitCodes[code] ?? code),
      );
    });
  });

  let device = terminal && firstLine(child.stdio[3] as Readable);
  return {
    stdin: child.stdin,
    stdout: child.stdout,
    stderr: child.stderr,
    exited,
    resize(size) {
      // One after another, so that the last size holds.
      device = device?.then(async (path) => {
        if (!hasEnded) await setSize(path, size);
        return path;
      });
    },
    kill() {
      if (!hasEnded && child.pid) sendSignal(-child.pid, "SIGKILL");
    },
  };
}

/** Node can't open a terminal without a native addon, but script(1) can. The device's name comes on fd 3. */
export function onTerminal(
  command: readonly string[],
  { rows, columns }: TerminalSize,
  opener = "script",
): string[] {
  const script = findTool(opener);
  if (!script) throw new Error(`a terminal needs the program ${opener} on the node`);
  const tool = (name: string) => quote(findTool(name) ?? name);
  const prepare = `${tool("stty")} rows ${rows} cols ${columns}; ${tool("tty")} >&3`;
  const line = `${prepare}; exec ${command.map(quote).join(" ")} 3>&-`;
  if (opener === "python3") return [script, "-Ic", PYTHON_TERMINAL, "/bin/sh", "-c", line];
  return process.platform === "linux"
    ? [script, "--quiet", "--return", "--flush", "--command", line, "/dev/null"]
    : [script, "-q", "/dev/null", "/bin/sh", "-c", line];
}

function firstLine(stream: Readable): Promise<string> {
  return new Promise((resolve) => stream.on("data", (chunk: Buffer) => resolve(chunk.toString().trim())));
}

export async function setSize(device: string, { rows, columns }: TerminalSize): Promise<void> {
  // Systems differ in their option for naming the device.
  const command = ["sh", "-c", `stty rows ${rows} cols ${columns} <"$0"`, device];
  // The terminal may have closed in the meantime.
  await runTool(command).catch(() => undefined);
}
