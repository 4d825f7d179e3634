import { existsSync, readFileSync } from "node:fs";
import { mkdir, readdir, rmdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode, readFileIfPresent, UserError } from "@reddwarf/daemon";
import { sendSignal } from "../../host/signals";
import type { SandboxSpec } from "../runtime";

const ROOT = "/sys/fs/cgroup";
const CONTROLLERS = ["cpu", "memory", "pids"] as const;
const EMPTYING = { tries: 200, everyMs: 25 };

type Controller = (typeof CONTROLLERS)[number] | "cpuacct";

export function cpuShares(cpuMillis: number): number {
  return Math.min(Math.max(Math.floor((cpuMillis * 1024) / 1000), 2), 262_144);
}

/** `/<owner>/<pod uid>/<container id>`, in every hierarchy of cgroup v1 or the one of v2. runc makes the last part. */
export class Cgroups {
  readonly isV2: boolean;
  private readonly hierarchies: { path: string; options: string[] }[];
  /** The owner's cgroup goes with its last pod, which must not be while another is being made. */
  private turn: Promise<unknown> = Promise.resolve();

  /** `mounts` is the text of /proc/self/mounts. */
  constructor(
    mounts: string,
    private readonly owner: string,
    root = ROOT,
  ) {
    const rows = mounts.split("\n").map((line) => line.split(" "));
    this.hierarchies = rows
      .filter(([, path, type]) => path?.startsWith(root) && type?.startsWith("cgroup"))
      .map(([, path = "", , options = ""]) => ({ path, options: options.split(",") }));
    this.isV2 = this.hierarchies.some(({ path }) => path === root);
    for (const controller of CONTROLLERS) this.hierarchyOf(controller);
  }

  /** Whether swap can be limited. Where it can't, asking for that fails. */
  get limitsSwap(): boolean {
    return this.isV2 || existsSync(join(this.hierarchyOf("memory"), "memory.memsw.limit_in_bytes"));
  }

  /** Those that are mounted read-only, or that cgroup v2 doesn't offer here. */
  lackingControllers(): Controller[] {
    return CONTROLLERS.filter((controller) => {
      const root = this.hierarchyOf(controller);
      if (this.hierarchies.some(({ path, options }) => path === root && options.includes("ro"))) return true;
      return (
        this.isV2 && !readFileSync(join(root, "cgroup.controllers"), "utf8").split(/\s/).includes(controller)
      );
    });
  }

  /** Only the host's own root, which has no `cgroup.type`, may both hold processes and pass controllers on. */
  get isRootOccupied(): boolean {
    const root = this.hierarchyOf("memory");
    return (
      this.isV2 &&
      existsSync(join(root, "cgroup.type")) &&
      readFileSync(join(root, "cgroup.procs"), "utf8") !== ""
    );
  }

  pathOf(...parts: string[]): string {
    return join("/", this.owner, ...parts);
  }

  /** The directory that has a controller's files for a pod, or for one of its containers. */
  directoryOf(controller: Controller, ...parts: string[]): string {
    return join(this.hierarchyOf(controller), this.pathOf(...parts));
  }

  async createPod({ uid, cpuRequestMillis, processesMax }: SandboxSpec): Promise<void> {
    await this.inTurn(({ path }) => mkdir(join(path, this.pathOf(uid)), { recursive: true }));
    const set = (controller: Controller, file: string, value: number) =>
      writeFile(join(this.directoryOf(controller, uid), file), String(value));
    const shares = cpuShares(cpuRequestMillis);
    if (this.isV2) {
      const wanted = CONTROLLERS.map((controller) => `+${controller}`).join(" ");
      for (const parent of [this.hierarchyOf("cpu"), this.directoryOf("cpu")]) {
        await writeFile(join(parent, "cgroup.subtree_control"), wanted);
      }
      await set("cpu", "cpu.weight", 1 + Math.floor(((shares - 2) * 9999) / 262_142));
    } else await set("cpu", "cpu.shares", shares);
    await set("pids", "pids.max", processesMax);
  }

  /** Kills whatever is still in it. */
  async removePod(uid: string): Promise<void> {
    await Promise.all(this.hierarchies.map(({ path }) => removeTree(join(path, this.pathOf(uid)))));
    await this.inTurn(({ path }) => rmdir(join(path, this.owner)).catch(() => undefined));
  }

  async hasSeenOomKill(uid: string, id: string): Promise<boolean> {
    const file = this.isV2 ? "memory.events" : "memory.oom_control";
    return /^oom_kill [1-9]/m.test(
      (await readFileIfPresent(join(this.directoryOf("memory", uid, id), file))) ?? "",
    );
  }

  private hierarchyOf(controller: Controller): string {
    const found = this.hierarchies.find(({ options }) => this.isV2 || options.includes(controller));
    if (!found) throw new UserError(`the runc runtime needs the ${controller} cgroup controller`);
    return found.path;
  }

  private inTurn(change: (hierarchy: { path: string }) => Promise<unknown>): Promise<unknown> {
    const done = this.turn.then(() => Promise.all(this.hierarchies.map(change)));
    this.turn = done.catch(() => undefined);
    return done;
  }
}

async function removeTree(directory: string): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      await rmdir(directory);
      return;
    } catch (error) {
      if (errorCode(error) === "ENOENT") return;
      if (errorCode(error) !== "EBUSY" || tries === EMPTYING.tries) throw error;
    }
    const children = (await readdir(directory, { withFileTypes: true })).filter((entry) =>
      entry.isDirectory(),
    );
    await Promise.all(children.map(({ name }) => removeTree(join(directory, name))));
    const pids = (await readFileIfPresent(join(directory, "cgroup.procs")))?.split("\n") ?? [];
    for (const pid of pids) sendSignal(Number(pid), "SIGKILL");
    if (children.length === 0) await sleep(EMPTYING.everyMs);
  }
}
