import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { runTool } from "../../host/programs";
import { sendSignal } from "../../host/signals";
import { LOG_BYTES_MAX } from "../../logs/format";
import type { ContainerSpec, ExecRequest, ExecSession, Exit, TerminalSize } from "../runtime";
import { type ContainerDriver, readNumber } from "../supervised/container";
import { startSession } from "../supervised/exec-session";
import { ociConfig, type Placement } from "./config";
import { openConsoleInput, resizeConsole } from "./console";
import type { RuncHost } from "./host";
import LAUNCH from "./launch.sh";
import { bindMount, type OciMount } from "./mounts";
import { prepareRoot } from "./root";
import { cgroupUsage } from "./usage";

const MESSAGE_BYTES_MAX = 4096;
const PID_POLL_MS = 20;

export class RuncContainer implements ContainerDriver {
  readonly lifeline: string;
  /** In memory, since its configuration holds the environment. conmon's `attach` and `winsz` are here too. */
  readonly bundle: string;
  private readonly id: string;
  private readonly state: string;
  private readonly messageFile: string;

  constructor(
    private readonly directory: string,
    private readonly pod: { readonly uid: string; readonly run: string },
    private readonly host: RuncHost,
  ) {
    this.id = basename(directory);
    this.bundle = join(pod.run, this.id);
    this.state = join(pod.run, "state");
    this.messageFile = join(directory, "termination-message");
    // conmon holds its control FIFO open at both ends, and we send it nothing.
    this.lifeline = join(this.bundle, "ctl");
  }

  async launch(spec: ContainerSpec, placement: Pick<Placement, "sandbox" | "sharedMemory" | "namespaces">) {
    const { id, directory, host } = this;
    const { mounts, overlay } = prepareRoot(directory, spec.root);
    const own = { id, rootfs: join(directory, "rootfs"), mounts: [...mounts, ...this.messageMount(spec)] };
    mkdirSync(this.bundle);
    writeFileSync(
      join(this.bundle, "config.json"),
      JSON.stringify(ociConfig(spec, { ...placement, ...own }, host)),
    );
    const apart = overlay ? ["unshare", "--mount", "--propagation", "slave"] : [];
    const script = [
      "sh",
      "-c",
      LAUNCH,
      "launch",
      overlay ?? "",
      host.runc,
      this.state,
      id,
      ...this.conmon(spec),
    ];
    await runTool(["flock", "--close", directory, ...apart, ...script], { cwd: directory }).catch(
      (error: unknown) => {
        throw new Error(plainly((error as Error).message));
      },
    );
  }

  exec({ command, terminal }: ExecRequest): ExecSession {
    const pidFile = join(this.bundle, `exec-${randomBytes(8).toString("hex")}`);
    const options = [`--tty=${String(terminal !== undefined)}`, "--pid-file", pidFile];
    const term = terminal ? ["--env", "TERM=xterm"] : [];
    const session = startSession({
      command: this.runc("exec", ...options, ...term, this.id, ...command),
      terminal,
    });
    let hasEnded = false;
    void session.exited.then(() => {
      hasEnded = true;
      rmSync(pidFile, { force: true });
    });
    function kill(): void {
      if (hasEnded) return;
      const pid = readNumber(pidFile);
      // Until runc has named the process, killing runc could leave that behind.
      if (Number.isNaN(pid)) return void setTimeout(kill, PID_POLL_MS).unref();
      // runc has made it the leader of a group.
      sendSignal(-pid, "SIGKILL");
      session.kill();
    }
    return { ...session, kill };
  }

  readonly openInput = () => openConsoleInput(this.bundle);
  readonly resize = (size: TerminalSize) => resizeConsole(this.bundle, size);
  readonly usage = () => cgroupUsage(this.host.cgroups, this.pod.uid, this.id);

  async explain(exit: Exit): Promise<Exit> {
    const isOomKilled =
      exit.reason === "Error" && (await this.host.cgroups.hasSeenOomKill(this.pod.uid, this.id));
    const message = exit.message ?? (await this.readMessage());
    return { ...exit, reason: isOomKilled ? "OOMKilled" : exit.reason, message };
  }

  async cleanUp(): Promise<void> {
    if (existsSync(join(this.state, this.id))) await runTool(this.runc("delete", "--force", this.id));
    await rm(this.bundle, { recursive: true, force: true });
  }

  private runc(...args: string[]): string[] {
    return [this.host.runc, "--root", this.state, ...args];
  }

  private conmon({ stdin, stdinOnce, tty }: ContainerSpec): string[] {
    const { id, directory, host } = this;
    return [
      host.conmon,
      ...["--cid", id, "--cuuid", id, "--name", id, "--bundle", this.bundle, "--full-attach"],
      ...["--runtime", host.runc, `--runtime-arg=--root=${this.state}`],
      ...["--container-pidfile", join(directory, "pid"), "--persist-dir", directory],
      // Relative, since conmon would split the path at a colon.
      ...["--log-path", "k8s-file:log", "--log-size-max", String(LOG_BYTES_MAX), "--no-sync-log"],
      ...(tty ? ["--terminal"] : []),
      ...(stdin ? ["--stdin"] : []),
      ...(stdin && (!stdinOnce || tty) ? ["--leave-stdin-open"] : []),
    ];
  }

  private messageMount({ terminationMessagePath: target }: ContainerSpec): OciMount[] {
    if (!target) return [];
    writeFileSync(this.messageFile, "");
    chmodSync(this.messageFile, 0o666);
    return [bindMount({ source: this.messageFile, target, readOnly: false })];
  }

  private async readMessage(): Promise<string | undefined> {
    if (!existsSync(this.messageFile)) return undefined;
    const file = await open(this.messageFile);
    try {
      const start = Math.max((await file.stat()).size - MESSAGE_BYTES_MAX, 0);
      const { buffer, bytesRead } = await file.read(
        Buffer.alloc(MESSAGE_BYTES_MAX),
        0,
        MESSAGE_BYTES_MAX,
        start,
      );
      return buffer.toString("utf8", 0, bytesRead) || undefined;
    } finally {
      await file.close();
    }
  }
}

/** conmon wraps runc's complaint in JSON, and runc wraps it in a log line. */
function plainly(complaint: string): string {
  const unwrap = (text: string, pattern: RegExp) =>
    pattern.exec(text)?.[1]?.replace(/\\n/g, " ").replace(/\\(.)/g, "$1") ?? text;
  return unwrap(unwrap(complaint, /"message": "(.*)"}/s), /level=error msg="(.*)"/s).trim();
}
