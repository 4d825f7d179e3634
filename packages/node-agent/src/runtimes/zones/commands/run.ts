import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { TOOL_ENVIRONMENT } from "../../../host/programs";
import { sendSignal } from "../../../host/signals";

export interface RunOptions {
  readonly input?: string;
  readonly timeoutMs?: number;
}

export interface Output {
  readonly stdout: string;
  readonly stderr: string;
}

/** Its message, which ends up in a pod's Events, has the command and what that complained of. */
export class CommandError extends Error {
  override readonly name = "CommandError";

  constructor(
    command: readonly string[],
    /** Undefined if the command did not end by itself. */
    readonly exitCode: number | undefined,
    readonly complaint: string,
  ) {
    const line = command.join(" ");
    const shown = line.length > COMMAND_LENGTH_MAX ? `${line.slice(0, COMMAND_LENGTH_MAX)}...` : line;
    super(`${shown}: ${complaint || `exit code ${String(exitCode)}`}`);
  }
}

const COMMAND_LENGTH_MAX = 300;
const TIMEOUT_MS = 30_000;
const RETRY_AFTER_MS = [100, 500, 2000];

/** Runs a command of the host in a session of its own, so that a Ctrl-C never leaves its work half done. */
export function run(command: readonly string[], options: RunOptions = {}): Promise<Output> {
  const { input, timeoutMs = TIMEOUT_MS } = options;
  const [program = "", ...args] = command;
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env: TOOL_ENVIRONMENT, cwd: "/", detached: true });
    const output = { stdout: "", stderr: "" };
    const fail = (why: string) => {
      clearTimeout(timer);
      reject(new CommandError(command, undefined, `${why} ${output.stderr}`.trim()));
    };
    const timer = setTimeout(() => {
      sendSignal(-(child.pid ?? 0), "SIGKILL");
      // A command that is stuck in the kernel outlives even that, so its end is not awaited.
      fail(`no answer within ${timeoutMs / 1000} s.`);
    }, timeoutMs);
    child.on("error", (error) => fail(error.message.includes("ENOENT") ? "not installed" : error.message));
    child.on("close", (code, signal) => {
      clearTimeout(timer);
      if (code === 0) resolve(output);
      else if (code === null) fail(`ended by ${String(signal)}.`);
      else reject(new CommandError(command, code, output.stderr.trim() || output.stdout.trim()));
    });
    child.stdout.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (output.stderr += text));
    child.stdin.on("error", () => undefined).end(input);
  });
}

/** The lines that a command prints. */
export async function linesOf(command: readonly string[]): Promise<string[]> {
  return (await run(command)).stdout.split("\n").filter(Boolean);
}

/** Splits a line of `-p` output, in which a backslash escapes a colon or a backslash. */
export function colonFields(line: string): string[] {
  return [...`${line}:`.matchAll(/((?:\\.|[^:\\])*):/g)].map(([, field = ""]) =>
    field.replace(/\\([:\\])/g, "$1"),
  );
}

/** Messages differ between releases, so after a failure the host's state says whether it matters. */
export async function runUnless(
  isDone: () => Promise<boolean>,
  command: readonly string[],
  options?: RunOptions,
): Promise<void> {
  try {
    await run(command, options);
  } catch (error) {
    if (!(await isDone().catch(() => false))) throw error;
  }
}

/** Tries a few times if a command fails. For work that nothing above would try again. */
export async function persistently<T>(work: () => Promise<T>): Promise<T> {
  for (const delayMs of RETRY_AFTER_MS) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
    }
    await sleep(delayMs);
  }
  return work();
}
