import { type Call, Failure, getopt, NotSimulated, type Options, simulated } from "../call";
import type { Command } from "../machine";
import { type Dataset, parentOf, type Pool, POOL } from "./pool";
import { parseProperty } from "./properties";
import { get, list } from "./reports";

// eslint-disable-next-line @typescript-eslint/no-invalid-void-type
type Subcommand = (pool: Pool, options: Options, call: Call) => number | void | Promise<void>;

/** Each with its options, and the least and the most operands. */
const SUBCOMMANDS: Record<string, [Subcommand, string, number, number]> = {
  create: [create, "pso:V:", 1, 1],
  snapshot: [snapshot, "ro:", 1, 1],
  clone: [clone, "po:", 2, 2],
  destroy: [destroy, "rfd", 1, 1],
  rename: [rename, "p", 2, 2],
  set: [set, "", 2, Infinity],
  mount: [mount, "", 1, 1],
  unmount: [
    (pool, options) => pool.unmount(pool.open(options.operands[0] ?? ""), options.has("f")),
    "f",
    1,
    1,
  ],
  list: [list, "Hpro:d:t:", 0, Infinity],
  get: [get, "Hpro:d:t:s:", 2, Infinity],
};

export const zfs: Command = (machine, call) => {
  const [subcommand, letters, least, most] = simulated(SUBCOMMANDS, call.args[0], "zfs");
  const options = getopt(call.args.slice(1), letters, most);
  if (options.operands.length < least) throw new Failure("missing argument\nusage:", 2);
  return machine.exclusively("zfs", () => subcommand(machine.pool, options, call));
};

function checkName(name: string, isSnapshot: boolean): void {
  const pattern = isSnapshot ? /^[\w.: -]+(\/[\w.: -]+)*@[\w.: -]+$/ : /^[\w.: -]+(\/[\w.: -]+)+$/;
  if (name.length > 255) throw new Failure(`cannot create '${name}': name is too long`);
  if (!pattern.test(name) || /\/\.\.?(\/|@|$)/.test(name)) {
    throw new Failure(`cannot create '${name}': invalid dataset name`);
  }
}

async function createParents(pool: Pool, name: string): Promise<void> {
  const parent = parentOf(name);
  if (pool.datasets.has(parent) || !parent.includes("/")) return;
  await createParents(pool, parent);
  await pool.settle(await pool.create(parent, "filesystem"));
}

async function make(pool: Pool, name: string, options: Options, call: Call, origin?: Dataset): Promise<void> {
  checkName(name, false);
  const settings = [...options.all("o"), ...options.all("V").map((size) => `volsize=${size}`)];
  const properties = settings.map((text) => parseProperty(text, `cannot create '${name}'`));
  const volsize = origin && pool.open(parentOf(origin.name)).properties.get("volsize");
  if (volsize) properties.push(["volsize", volsize]);
  const isVolume = properties.some(([property]) => property === "volsize");
  const misfit = properties.find(
    ([property]) => isVolume && /^(mountpoint|canmount|(ref)?quota)$/.test(property),
  );
  if (misfit)
    throw new Failure(`cannot create '${name}': '${misfit[0]}' does not apply to datasets of this type`);
  if (options.has("p") && pool.datasets.has(name)) return;
  if (options.has("p")) await createParents(pool, name);
  const dataset = await pool.create(name, isVolume ? "volume" : "filesystem", properties, origin);
  call.midway();
  await pool.settle(dataset).catch((error: unknown) => {
    throw new Failure(`${(error as Error).message}\nfilesystem successfully created, but not mounted`);
  });
}

function create(pool: Pool, options: Options, call: Call): Promise<void> {
  return make(pool, options.operands[0] ?? "", options, call);
}

function clone(pool: Pool, options: Options, call: Call): Promise<void> {
  const [source = "", name = ""] = options.operands;
  const origin = pool.open(source);
  if (origin.type !== "snapshot") {
    throw new Failure(`cannot open '${source}': operation not applicable to datasets of this type`);
  }
  return make(pool, name, options, call, origin);
}

async function snapshot(pool: Pool, options: Options): Promise<void> {
  const [name = ""] = options.operands;
  checkName(name, true);
  const top = pool.open(parentOf(name));
  const properties = options.all("o").map((text) => parseProperty(text, `cannot create snapshot '${name}'`));
  for (const source of [top, ...(options.has("r") ? pool.descendants(top) : [])]) {
    if (source.type === "snapshot") continue;
    await pool.create(source.name + name.slice(top.name.length), "snapshot", properties, source);
  }
}

async function destroy(pool: Pool, options: Options, call: Call): Promise<void> {
  const [name = ""] = options.operands;
  if (name.includes("@")) {
    const hasChildren = pool.descendants(pool.open(parentOf(name))).some(({ type }) => type !== "snapshot");
    if (options.has("r") && hasChildren) throw new NotSimulated("zfs destroy -r of a tree's snapshots");
    if (!pool.datasets.has(name))
      throw new Failure("could not find any snapshots to destroy; check snapshot names.");
  }
  const dataset = pool.open(name);
  if (name === POOL) throw new Failure(`cannot destroy '${name}': operation does not apply to pools`);
  const below = pool.descendants(dataset);
  if (below.length > 0 && !options.has("r")) {
    const advice = ["use '-r' to destroy the following datasets:", ...below.map((each) => each.name)];
    throw new Failure([`cannot destroy '${name}': ${dataset.type} has children`, ...advice].join("\n"));
  }
  if (options.has("d") && pool.clones(dataset).length > 0) dataset.isDeferred = true;
  else await pool.destroy([dataset, ...below], options.has("f"), () => call.midway());
}

/** Unmounts a dataset and those below it for the time of a change. */
async function remounting(pool: Pool, top: Dataset, change: () => void): Promise<void> {
  const tree = [top, ...pool.descendants(top)];
  for (const dataset of tree.toReversed()) await pool.unmount(dataset);
  change();
  for (const dataset of tree) await pool.settle(dataset);
}

async function rename(pool: Pool, options: Options): Promise<void> {
  const [from = "", to = ""] = options.operands;
  const top = pool.open(from);
  checkName(to, top.type === "snapshot");
  if (options.has("p")) await createParents(pool, to);
  if (pool.datasets.has(to)) throw new Failure(`cannot rename to '${to}': dataset already exists`);
  if (!pool.datasets.has(parentOf(to))) throw new Failure(`cannot rename to '${to}': parent does not exist`);
  await remounting(pool, top, () => {
    for (const dataset of [top, ...pool.descendants(top)]) {
      pool.datasets.delete(dataset.name);
      dataset.name = to + dataset.name.slice(from.length);
      pool.datasets.set(dataset.name, dataset);
    }
  });
}

async function set(pool: Pool, { operands }: Options): Promise<void> {
  const dataset = pool.open(operands.at(-1) ?? "");
  const context = `cannot set property for '${dataset.name}'`;
  for (const [name, value] of operands.slice(0, -1).map((text) => parseProperty(text, context))) {
    if (dataset.type === "snapshot" && !name.includes(":")) {
      throw new Failure(`${context}: this property can not be modified for snapshots`);
    }
    if (name.endsWith("quota") && value !== "0" && Number(value) < pool.used(dataset)) {
      throw new Failure(`${context}: size is less than current used or reserved space`);
    }
    const change = () => void dataset.properties.set(name, value);
    if (name === "mountpoint" || name === "zoned") await remounting(pool, dataset, change);
    else change();
    if (dataset.mountedAt && !name.includes(":")) await pool.settle(dataset);
  }
}

function mount(pool: Pool, { operands: [name = ""] }: Options): Promise<void> {
  const dataset = pool.open(name);
  const path = pool.mountpoint(dataset);
  if (dataset.mountedAt) throw new Failure(`cannot mount '${name}': filesystem already mounted`);
  if (!path.startsWith("/")) throw new Failure(`cannot mount '${name}': no mountpoint set`);
  return pool.mount(dataset, path);
}
