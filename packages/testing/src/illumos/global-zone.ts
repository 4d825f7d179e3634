import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, lstatSync, readFileSync, readlinkSync, rmdirSync, type Stats } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { findProgram, REPOSITORY, scratchDirectory } from "../host";
import { Failure } from "./call";

/** The simulator's own programs, in the global zone and in zones that share its /usr. */
export const TOOLS = "/usr/lib/simulator";
export const BUSYBOX = `${TOOLS}/busybox`;
export const PATH = "/usr/sbin:/usr/bin:/sbin:/bin";

type Word = string | number | readonly string[];

export function quote(word: Word): string {
  return typeof word === "object" ? word.map(quote).join(" ") : `'${String(word).replaceAll("'", `'\\''`)}'`;
}

export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(`${directory}/`);
}

/**
 * A mount namespace with a root of its own, in which this machine's /usr, /etc and /var can be changed
 * without effect outside. Zones share it, since illumos has one table of mounts.
 */
export class GlobalZone {
  private readonly directory = scratchDirectory();
  private readonly shell: ChildProcessWithoutNullStreams;
  private readonly closed: Promise<unknown>;
  private readonly waiting: ((output: string, code: number) => void)[] = [];
  private output = "";

  private constructor(
    readonly hasOwnNetwork: boolean,
    joined?: string,
  ) {
    const busybox = findProgram("busybox") ?? "busybox";
    const script = fileURLToPath(new URL("files/global-zone.sh", import.meta.url));
    const shared = [tmpdir(), REPOSITORY, dirname(process.execPath)].filter(
      (path) => !isWithin(path, "/usr"),
    );
    const namespaces = ["--mount", "--uts", ...(hasOwnNetwork && !joined ? ["--net"] : [])];
    this.shell = spawn(
      joined ? "nsenter" : "unshare",
      [
        ...(joined ? [`--net=${joined}`, "unshare"] : []),
        ...namespaces,
        busybox,
        "sh",
        script,
        this.directory,
        busybox,
        ...shared,
      ],
      {
        env: { PATH },
        detached: true,
      },
    );
    this.shell.stdin.on("error", () => undefined);
    this.closed = once(this.shell, "close");
  }

  /** `joined` is the file of a network namespace to be in. */
  static async start(hasOwnNetwork: boolean, joined?: string): Promise<GlobalZone> {
    const zone = new GlobalZone(hasOwnNetwork, joined);
    const { stdout, stderr } = zone.shell;
    let complaint = "";
    stderr.on("data", (text: Buffer) => (complaint += text.toString()));
    await Promise.race([once(stdout, "data"), zone.closed]);
    if (zone.shell.exitCode !== null) {
      await zone.stop();
      throw new Error(`can't make the global zone: ${complaint}`);
    }
    stdout.setEncoding("utf8").on("data", (text: string) => zone.receive(text));
    if (hasOwnNetwork) await zone.sh`ip link set lo up`;
    return zone;
  }

  /** Where this process finds one of its files. */
  path(path: string): string {
    return this.root + this.realpath(path);
  }

  /** Of the file itself, should it be a symlink. */
  lstat(path: string): Stats | undefined {
    return lstatSync(join(this.path(dirname(path)), basename(path)), { throwIfNoEntry: false });
  }

  /** Follows symlinks here, since the kernel would follow an absolute one from this process's own root. */
  realpath(path: string, hopsLeft = 20): string {
    return path.split("/").reduce((directory, name) => {
      const next = join(directory, name);
      const isLink =
        hopsLeft > 0 &&
        next !== "/" &&
        lstatSync(this.root + next, { throwIfNoEntry: false })?.isSymbolicLink();
      return isLink ? this.realpath(resolve(directory, readlinkSync(this.root + next)), hopsLeft - 1) : next;
    }, "/");
  }

  exists(path: string): boolean {
    return existsSync(this.path(path));
  }

  read(path: string): string | undefined {
    return this.exists(path) ? readFileSync(this.path(path), "utf8") : undefined;
  }

  /** A command line that runs `command` here, as the same process. */
  command(command: readonly string[]): string[] {
    const namespaces = ["--mount", "--uts", ...(this.hasOwnNetwork ? ["--net"] : [])];
    return ["nsenter", "--target", String(this.shell.pid), ...namespaces, "--", ...command];
  }

  /** Runs a short script, with each value quoted, in a shell that is already there. */
  sh(parts: TemplateStringsArray, ...values: Word[]): Promise<string> {
    const script = String.raw({ raw: parts }, ...values.map(quote));
    if (this.shell.stdin.writableEnded) return Promise.reject(new Failure("the host is down"));
    this.shell.stdin.write(`${script.replaceAll("\\", "\\\\").replaceAll("\n", "\\n")}\n`);
    return new Promise((resolve, reject) =>
      this.waiting.push((output, code) =>
        code === 0 ? resolve(output) : reject(new Failure(output.trim())),
      ),
    );
  }

  async write(path: string, text: string): Promise<void> {
    await this.sh`mkdir -p ${dirname(path)}; printf %s ${text} >${path}`;
  }

  /** The mount points at or below a directory, the oldest first. */
  mountsWithin(directory: string): string[] {
    return readFileSync(`/proc/${String(this.shell.pid)}/mountinfo`, "utf8")
      .split("\n")
      .map((line) => line.split(" ")[4] ?? "")
      .map((path) => path.replace(/\\(\d{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8))))
      .filter((path) => isWithin(path, directory));
  }

  /** Kills all that runs here, and with that the mounts are gone. */
  async stop(): Promise<void> {
    this.shell.stdin.end();
    await this.closed;
    rmdirSync(this.directory);
  }

  private get root(): string {
    return `/proc/${String(this.shell.pid)}/root`;
  }

  private receive(text: string): void {
    const parts = (this.output + text).split("\0");
    while (parts.length > 2) {
      const [output = "", code] = parts.splice(0, 2);
      this.waiting.shift()?.(output, Number(code));
    }
    this.output = parts.join("\0");
  }
}
