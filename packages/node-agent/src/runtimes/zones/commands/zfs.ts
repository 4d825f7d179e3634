import { UserError } from "@reddwarf/daemon";
import { linesOf, run, runUnless } from "./run";

export interface Dataset {
  readonly name: string;
  /** `-` for a volume or a snapshot. */
  readonly mountpoint: string;
  readonly availableBytes: number;
  readonly isMounted: boolean;
}

export type Properties = Readonly<Record<string, string>>;

const DESTROY_MS_MAX = 300_000;

/** A dataset, and the file systems, volumes and snapshots down to `depth` below it. Empty if it is missing. */
export async function list(name: string, depth = 0): Promise<Dataset[]> {
  const columns = ["-o", "name,mountpoint,available,mounted", "-t", "filesystem,volume,snapshot"];
  try {
    const lines = await linesOf(["zfs", "list", "-Hp", ...columns, "-d", String(depth), name]);
    return lines
      .map((line) => line.split("\t"))
      .map(([name = "", mountpoint = "", free, mounted]) => ({
        name,
        mountpoint,
        availableBytes: Number(free) || 0,
        isMounted: mounted === "yes",
      }));
  } catch (error) {
    if ((error as Error).message.includes("does not exist")) return [];
    throw error;
  }
}

export async function find(name: string): Promise<Dataset | undefined> {
  return (await list(name)).find((dataset) => dataset.name === name);
}

const exists = async (name: string) => (await find(name)) !== undefined;

/** With its parents. One that exists already keeps its properties. */
export async function ensure(name: string, properties: Properties = {}): Promise<void> {
  await run(["zfs", "create", "-p", ...options(properties), name]);
}

/** Gives its mount point. A `create` that broke off leaves a dataset unmounted, and repeating it changes nothing. */
export async function ensureMounted(name: string): Promise<string> {
  const { mountpoint = "", isMounted } = (await find(name)) ?? {};
  if (!mountpoint.startsWith("/")) {
    throw new UserError(`${name} has no mount point: zfs set mountpoint=/some/path ${name}`);
  }
  if (!isMounted) await run(["zfs", "mount", name]);
  return mountpoint;
}

export async function set(name: string, properties: Properties): Promise<void> {
  for (const [property, value] of Object.entries(properties))
    await run(["zfs", "set", `${property}=${value}`, name]);
}

/** Sparse: it takes space as it is written. */
export async function createVolume(name: string, bytes: number): Promise<void> {
  await run(["zfs", "create", "-s", "-V", String(bytes), name]);
}

export function snapshot(name: string): Promise<void> {
  return runUnless(() => exists(name), ["zfs", "snapshot", name]);
}

export async function clone(snapshot: string, name: string, properties: Properties = {}): Promise<void> {
  await run(["zfs", "clone", ...options(properties), snapshot, name]);
}

/** With its children and snapshots. Fails while one of those has a clone elsewhere, which may be another pod's. */
export function destroy(name: string): Promise<void> {
  const isGone = async () => !(await exists(name));
  return runUnless(isGone, ["zfs", "destroy", "-r", "-f", name], { timeoutMs: DESTROY_MS_MAX });
}

function options(properties: Properties): string[] {
  return Object.entries(properties).flatMap(([name, value]) => ["-o", `${name}=${value}`]);
}
