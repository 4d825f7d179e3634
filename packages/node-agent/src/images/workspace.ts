import { randomBytes } from "node:crypto";
import { readlinkSync } from "node:fs";
import { mkdir, readdir, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { errorCode, readFileIfPresent } from "@reddwarf/daemon";
import { ignoreMissing, isDiskFull } from "./errors";

const HEARTBEAT_MS = 10_000;
const SILENCE_MS_MAX = 120_000;
/** An empty directory kept in reserve, since a full disk has no room for the one that a removal needs. */
const SPARE = "spare";
const TRASH = "trash";

export type Purpose = "work" | "removal";

/**
 * The scratch directories of all the processes that use a store, and how they keep out of each other's way
 * without a lock. A user says what it needs and then waits for removals under way. A removal says that it is
 * under way and then reads what is needed. So one of the two always sees the other.
 *
 * Every change to the store is a rename into or out of a workspace. A process that was wrongly taken for dead
 * has lost its workspace, so it fails and does no harm.
 */
export class Workspaces {
  constructor(private readonly directory: string) {}

  /** Runs `work` in a new directory, and removes that afterwards. */
  async use<T>(purpose: Purpose, work: (workspace: string) => Promise<T>): Promise<T> {
    const workspace = join(this.directory, [purpose, process.pid, pidNamespace(), randomName()].join("-"));
    await mkdir(workspace).catch(async (error: unknown) => {
      if (purpose !== "removal" || !isDiskFull(error)) throw error;
      await touch(join(this.directory, SPARE));
      await rename(join(this.directory, SPARE), workspace);
    });
    const heartbeat = setInterval(() => void touch(workspace).catch(() => undefined), HEARTBEAT_MS).unref();
    try {
      return await work(workspace);
    } finally {
      clearInterval(heartbeat);
      await this.discard(workspace);
      if (purpose === "removal") await mkdir(join(this.directory, SPARE)).catch(() => undefined);
    }
  }

  /** Keeps layers from being removed for as long as the workspace lasts. */
  async lease(workspace: string, layerIds: readonly string[], signal: AbortSignal): Promise<void> {
    await writeFile(join(workspace, "lease"), layerIds.join("\n"));
    await this.removalsDone(signal);
  }

  async leased(): Promise<string[]> {
    const names = await readdir(this.directory);
    const leases = names.map((name) => readFileIfPresent(join(this.directory, name, "lease")));
    return (await Promise.all(leases)).flatMap((lease) => lease?.split("\n") ?? []);
  }

  async removalsDone(signal: AbortSignal): Promise<void> {
    for (const name of await readdir(this.directory)) {
      if (!name.startsWith("removal-")) continue;
      while (await this.isAlive(name)) await setTimeout(10, undefined, { signal });
      await this.discard(join(this.directory, name));
    }
  }

  /** Removes what dead processes left. */
  async sweep(): Promise<void> {
    for (const name of await readdir(this.directory)) {
      if (name !== SPARE && !(await this.isAlive(name))) await this.discard(join(this.directory, name));
    }
  }

  private async isAlive(name: string): Promise<boolean> {
    const [, pid, namespace] = name.split("-");
    if (namespace === pidNamespace() && !isRunning(Number(pid))) return false;
    // A process id may have been given out again, or be from another container.
    const status = await stat(join(this.directory, name)).catch(ignoreMissing);
    return status !== undefined && Math.abs(Date.now() - status.mtimeMs) < SILENCE_MS_MAX;
  }

  /** The rename ends the workspace at once, however long its files take to remove. */
  private async discard(workspace: string): Promise<void> {
    const trash = join(this.directory, [TRASH, process.pid, pidNamespace(), randomName()].join("-"));
    const doomed = await rename(workspace, trash).then(
      () => trash,
      () => workspace,
    );
    await rm(doomed, { recursive: true, force: true, maxRetries: 3 });
  }
}

export function touch(path: string): Promise<void> {
  return utimes(path, new Date(), new Date());
}

function randomName(): string {
  return randomBytes(6).toString("hex");
}

function pidNamespace(): string {
  try {
    return readlinkSync("/proc/self/ns/pid").replace(/\D/g, "");
  } catch {
    return "0";
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}
