import {
  type ChildProcessWithoutNullStreams,
  spawn,
  type SpawnOptionsWithoutStdio,
} from "node:child_process";
import { until } from "./until";

export interface ProgramOptions extends SpawnOptionsWithoutStdio {
  /** With null it stays open, for a test that answers a question. */
  readonly stdin?: string | Buffer | null;
}

export interface Finished {
  /** Null after death by a signal. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** A real process, and what it has printed so far. */
export class Program {
  stdout = "";
  stderr = "";
  readonly finished: Promise<Finished>;
  readonly child: ChildProcessWithoutNullStreams;

  constructor([command = "", ...args]: readonly string[], { stdin, ...options }: ProgramOptions = {}) {
    this.child = spawn(command, args, options);
    this.child.stdout.setEncoding("utf8").on("data", (text: string) => (this.stdout += text));
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => (this.stderr += text));
    this.child.stdin.on("error", () => undefined);
    if (stdin !== null) this.child.stdin.end(stdin);
    this.finished = new Promise((resolve, reject) => {
      this.child
        .on("error", reject)
        .on("close", (code) => resolve({ code, stdout: this.stdout, stderr: this.stderr }));
    });
  }

  get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** Waits for output that matches. Fails at once, with all the output, if the program ends without it. */
  async printed(pattern: RegExp): Promise<RegExpExecArray> {
    const match = () => pattern.exec(this.stdout + this.stderr);
    await until(() => match() !== null || !this.isRunning).catch(() => undefined);
    if (!this.isRunning) await this.finished;
    const found = match();
    if (found) return found;
    throw new Error(
      `${this.child.spawnargs.join(" ")} never printed ${String(pattern)}:\n${this.stdout}${this.stderr}`,
    );
  }

  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<Finished> {
    this.child.kill(signal);
    return this.finished;
  }
}

export function run(command: readonly string[], options?: ProgramOptions): Promise<Finished> {
  return new Program(command, options).finished;
}
