import { appendFileSync } from "node:fs";
import { mkdir, rm, statfs, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Program, run, type TestHost } from "@reddwarf/testing";

const RESTART_MS = 300;

/** A small tmpfs. */
export class Disk {
  private constructor(readonly path: string) {}

  static async mount(path: string): Promise<Disk> {
    await mkdir(path);
    const { code, stderr } = await run(["mount", "-t", "tmpfs", "-o", "size=48m,mode=700", "tmpfs", path]);
    if (code !== 0) throw new Error(`cannot mount a tmpfs: ${stderr}`);
    return new Disk(path);
  }

  async fill(): Promise<void> {
    const { bavail, bsize } = await statfs(this.path);
    await writeFile(join(this.path, "filler"), Buffer.alloc((bavail + 16) * bsize)).catch(
      (error: unknown) => {
        if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
      },
    );
  }

  free(): Promise<void> {
    return rm(join(this.path, "filler"), { force: true });
  }

  async unmount(): Promise<void> {
    await run(["umount", "--lazy", this.path]);
  }
}

export interface ServiceSpec {
  readonly name: string;
  readonly host: TestHost;
  readonly command: readonly string[];
  /** What it prints once it has started. */
  readonly ready: RegExp;
  readonly logFile: string;
  readonly disk?: Disk;
  /** Told when it ends of itself, after it had started. */
  readonly onCrash?: (description: string) => void;
}

/** A program that is started again whenever it ends, as under systemd or SMF, unless it was killed. */
export class Service {
  private program: Program | undefined;
  private restart: NodeJS.Timeout | undefined;

  constructor(readonly spec: ServiceSpec) {
    this.start();
  }

  get hasStarted(): boolean {
    return this.spec.ready.test(this.output);
  }

  /** Of the present process. */
  get output(): string {
    return this.program?.isRunning ? this.program.stdout + this.program.stderr : "";
  }

  start(): void {
    const { name, host, command, ready, logFile, onCrash } = this.spec;
    const program = (this.program = host.spawn(command));
    for (const stream of [program.child.stdout, program.child.stderr])
      stream.on("data", (text: string) => appendFileSync(logFile, text));
    void program.finished.then(({ code, stdout, stderr }) => {
      if (this.program !== program) return;
      if (ready.test(stdout + stderr)) onCrash?.(`${name} ended with ${String(code)}: ${stderr.slice(-500)}`);
      this.restart = setTimeout(() => this.start(), RESTART_MS);
    });
  }

  async kill(): Promise<void> {
    const { program } = this;
    this.program = undefined;
    clearTimeout(this.restart);
    await program?.stop("SIGKILL");
  }

  signal(name: "SIGSTOP" | "SIGCONT"): void {
    this.program?.child.kill(name);
  }
}
