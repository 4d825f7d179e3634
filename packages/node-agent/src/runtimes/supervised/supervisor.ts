import type * as childProcess from "node:child_process";
import type * as fileSystem from "node:fs";
import type * as operatingSystem from "node:os";
import type { Readable } from "node:stream";

export interface Launch {
  readonly command: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string;
  readonly stdin: boolean;
  /** The command opens a terminal, and starts the container on that. */
  readonly terminal: boolean;
  readonly logBytesMax: number;
  /**
   * For a command that only stands in for the container, which runs elsewhere. It prints one byte once that runs,
   * and some of its exit codes mean others.
   */
  readonly relay?: { readonly startMsMax: number; readonly exitCodes: Readonly<Record<number, number>> };
}

/**
 * The supervisor of one container, run in its directory by a Node process of its own. Its source text is all
 * that process gets, so it can use nothing else of this module. It answers on stdout with an empty line once
 * the container runs, or else with the reason, which for a relay begins with its exit code.
 */
export function supervise(
  fs: typeof fileSystem,
  programs: typeof childProcess,
  os: typeof operatingSystem,
): void {
  const RECORD_BYTES_MAX = 16 * 1024;
  const DRAIN_MS_MAX = 1000;
  const launch = JSON.parse(fs.readFileSync("launch.json", "utf8")) as Launch;
  const orNothing = (action: () => unknown) => {
    try {
      action();
    } catch {
      // The agent may be gone, the disk full or the process group empty. None of these ends the supervision.
    }
  };

  let log = fs.openSync("log", "a");
  let logBytes = 0;
  function append(bytes: Buffer): void {
    if (logBytes + bytes.length > launch.logBytesMax) {
      const full = log;
      [log, logBytes] = [fs.openSync("log.new", "w"), 0];
      fs.renameSync("log.new", "log");
      fs.closeSync(full);
    }
    logBytes += fs.writeSync(log, bytes);
  }

  const start = { isConfirmed: false, complaint: "" };
  const answer = (text: string) => orNothing(() => fs.writeSync(1, `${text}\n`, null, "latin1"));
  function confirmStart(): void {
    start.isConfirmed = true;
    fs.writeFileSync("started", "");
    answer("");
  }

  function keep(stream: Readable | null, name: string): void {
    stream?.setEncoding("latin1").on("data", (text: string) => {
      const isEarly = launch.relay && !start.isConfirmed;
      if (isEarly && name === "stderr") start.complaint = (start.complaint + text).slice(-2000);
      else if (isEarly) {
        confirmStart();
        text = text.slice(1);
      }
      const prefix = `${new Date().toISOString().slice(0, -1)}000000Z ${name}`;
      const pieces = text.match(
        new RegExp(`[^\\n]{0,${RECORD_BYTES_MAX}}\\n|[^\\n]{1,${RECORD_BYTES_MAX}}`, "g"),
      );
      const records = pieces?.map((piece) =>
        piece.endsWith("\n") ? `${prefix} F ${piece}` : `${prefix} P ${piece}\n`,
      );
      orNothing(() => append(Buffer.from(records?.join("") ?? "", "latin1")));
    });
  }

  /** Clients come and go without ending the input, until one removes the FIFO to say that it is the last. */
  function openInput(): number {
    const held = fs.openSync("stdin", "r+");
    const watcher = fs.watch(".", { persistent: false }, () => {
      if (fs.existsSync("stdin")) return;
      watcher.close();
      fs.closeSync(held);
    });
    return fs.openSync("stdin", "r");
  }

  programs.execFileSync("mkfifo", ["-m", "600", "lifeline", ...(launch.stdin ? ["stdin"] : [])]);
  fs.openSync("lifeline", "r+");
  const [program = "", ...args] = launch.command;
  const forTerminal = launch.terminal ? [fs.openSync("terminal", "w"), "pipe" as const] : [];
  const child = programs.spawn(program, args, {
    cwd: launch.cwd,
    env: launch.env,
    detached: true,
    stdio: [launch.stdin ? openInput() : "ignore", "pipe", "pipe", ...forTerminal],
  });
  child.on("error", (error) => orNothing(() => fs.writeSync(1, `${error.message}\n`)));
  if (child.pid === undefined) return;
  const groups = [child.pid];
  const killGroup = () => groups.forEach((group) => orNothing(() => process.kill(-group, "SIGKILL")));
  process.on("exit", killGroup).on("SIGTERM", killGroup);
  function announce(pid: number): void {
    groups.push(pid);
    fs.writeFileSync("pid", String(pid));
    if (launch.relay) setTimeout(() => start.isConfirmed || killGroup(), launch.relay.startMsMax).unref();
    else confirmStart();
  }
  if (launch.terminal) child.stdio[4]?.once("data", (pid: Buffer) => announce(Number(pid.toString())));
  else announce(child.pid);

  keep(child.stdout, "stdout");
  keep(child.stderr, "stderr");
  child.on("exit", (code, signal) => {
    killGroup();
    process.off("exit", killGroup);
    const exit = signal ? 128 + os.constants.signals[signal] : (launch.relay?.exitCodes[code ?? -1] ?? code);
    fs.writeFileSync("exit", String(exit));
    process.on("exit", () => start.isConfirmed || answer(`${String(exit)} ${start.complaint}`));
    // A process that left the group may hold the pipes for ever.
    setTimeout(() => process.exit(), DRAIN_MS_MAX).unref();
  });
}
