// From configured to installed and back.
import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { type Call, Failure, getopt } from "../call";
import { isWithin } from "../global-zone";
import type { Machine } from "../machine";
import { hasHook, loadBrand, runHook } from "./brand";
import { refuseIf, resourcesOf } from "./config";
import { checkNoMounts } from "./platform";
import type { Zone } from "./zone";

const STANDARD_ENTRIES = ["dev", "lu", "root", "SUNWattached.xml"];

function zonepathProblems({ global, zones }: Machine, zone: Zone): (string | false | undefined)[] {
  const { path } = zone;
  const stat = (file: string) => global.lstat(file);
  const [own, parent] = [stat(path), stat(dirname(path))];
  const ancestors = path
    .split("/")
    .map((_, index, parts) => parts.slice(0, index + 1).join("/"))
    .slice(1);
  const isNew = zone.state === "configured";
  const overlaps = (other: Zone) => isWithin(other.path, path) || isWithin(path, other.path);
  const neighbour = [...zones.values()].find(
    (other) => other !== zone && other.state !== "configured" && overlaps(other),
  );
  return [
    !own && !isNew && `${path}: No such file or directory`,
    ancestors.some((each) => stat(each)?.isSymbolicLink()) &&
      `${path}: zonepath must not contain a symbolic link.`,
    own && own.uid !== 0 && `${path} is not owned by root.`,
    own && (own.mode & 0o040) !== 0 && `${path} must not be group readable.`,
    own && (own.mode & 0o777) !== 0o700 && `${path} must have the mode 0700.`,
    parent && parent.uid !== 0 && `${dirname(path)} is not owned by root.`,
    parent && (parent.mode & 0o022) !== 0 && `${dirname(path)} must not be group or world writable.`,
    isNew && neighbour && `${path} zonepath (${neighbour.path}) and zone ${neighbour.name} overlap.`,
    isNew &&
      global.exists(zone.root) &&
      readdirSync(global.path(zone.root)).length > 0 &&
      `Rootpath ${zone.root} exists and contains data; remove or move aside and try again.`,
  ];
}

/** What `install`, `clone` and `boot` check first. */
export async function verify(machine: Machine, call: Call, zone: Zone, subcommand: string): Promise<void> {
  const { global, pool } = machine;
  const problems = zonepathProblems(machine, zone).filter(Boolean);
  if (problems.length > 0)
    problems.push(`could not verify zonepath ${zone.path} because of the above errors.`);
  for (const { dir = "", special = "", type } of resourcesOf(zone.config, "fs")) {
    if (type !== "lofs" || (special.startsWith("/") && global.exists(special))) continue;
    problems.push(`could not verify fs ${dir}: could not access ${special}: No such file or directory`);
  }
  for (const { name = "" } of resourcesOf(zone.config, "dataset")) {
    const dataset = pool.datasets.get(name);
    if (dataset?.type !== "filesystem")
      problems.push(`could not verify zfs dataset ${name}: dataset does not exist`);
    else if (!dataset.properties.has("mountpoint"))
      problems.push(`could not verify zfs dataset ${name}: mountpoint cannot be inherited`);
  }
  const code = await runHook(machine, call, zone, loadBrand(machine, zone.brand), "verify_adm", subcommand);
  if (problems.length > 0 || code !== 0)
    throw new Failure([...problems, `zoneadm: zone ${zone.name} failed to verify`].join("\n"));
}

async function begin({ global, pool }: Machine, call: Call, zone: Zone): Promise<void> {
  const parent = pool.mountedAt(dirname(zone.path));
  const name = `${String(parent?.name)}/${basename(zone.path)}`;
  if (!global.exists(zone.path)) {
    if (parent && !pool.datasets.has(name)) {
      await pool.settle(await pool.create(name, "filesystem"));
      call.print("A ZFS file system has been created for this zone.");
    }
    await global.sh`mkdir -p ${zone.path}; chmod 700 ${zone.path}`;
  }
  Object.assign(zone, { state: "incomplete", uuid: randomUUID() });
  call.midway();
}

export async function install(
  machine: Machine,
  call: Call,
  zone: Zone,
  args: readonly string[],
): Promise<void> {
  const brand = loadBrand(machine, zone.brand);
  try {
    getopt(args, brand.settings.installopts ?? "");
  } catch {
    throw new Failure(`usage: install [brand-specific args]`, 2);
  }
  await verify(machine, call, zone, "install");
  await begin(machine, call, zone);
  const appended = args.map((arg) => ` ${arg}`).join("");
  const code = await runHook(machine, call, zone, brand, "install", appended);
  if (code === 254) await removeZonepath(machine, zone);
  if (code !== 0) throw new Failure("");
  zone.state = "installed";
  if ((await runHook(machine, call, zone, brand, "postinstall", appended)) === 0) return;
  zone.state = "incomplete";
  throw new Failure("");
}

export async function clone(
  machine: Machine,
  call: Call,
  zone: Zone,
  args: readonly string[],
): Promise<void> {
  const [name = ""] = getopt(args, "", 1).operands;
  const source = machine.zones.get(name);
  if (!source) throw new Failure(`zoneadm: ${name}: No such zone configured`);
  const prefix = `zoneadm: zone '${name}': `;
  refuseIf(source.state !== "installed" && `${prefix}clone operation is invalid for ${source.state} zones.`);
  refuseIf(
    source.brand !== zone.brand && `${prefix}clone operation is invalid for zones of different brands.`,
  );
  const brand = loadBrand(machine, zone.brand);
  await verify(machine, call, zone, "clone");
  await begin(machine, call, zone);
  if (!hasHook(brand, "clone")) await machine.global.sh`cp -a ${source.root} ${zone.path}`;
  else if ((await runHook(machine, call, zone, brand, "clone", ` ${name}`)) !== 0) throw new Failure("");
  if ((await runHook(machine, call, zone, brand, "postclone")) !== 0) throw new Failure("");
  zone.state = "installed";
}

export async function uninstall(
  machine: Machine,
  call: Call,
  zone: Zone,
  args: readonly string[],
): Promise<void> {
  refuseIf(
    !getopt(args, "F", 0).has("F") &&
      "zoneadm: Input not from terminal and -F not specified: uninstall not done.",
  );
  const brand = loadBrand(machine, zone.brand);
  checkNoMounts(machine, zone);
  if ((await runHook(machine, call, zone, brand, "preuninstall", " -F")) !== 0) throw new Failure("");
  zone.state = "incomplete";
  call.midway();
  if (!hasHook(brand, "uninstall")) await removeZonepath(machine, zone);
  else if ((await runHook(machine, call, zone, brand, "uninstall", " -F")) !== 0) throw new Failure("");
  Object.assign(zone, { state: "configured", uuid: "" });
}

/** A zonepath that holds anything unusual stays, and so does a dataset with children. */
async function removeZonepath({ global, pool }: Machine, zone: Zone): Promise<void> {
  const entries = global.exists(zone.path) ? readdirSync(global.path(zone.path)) : [];
  const dataset = pool.mountedAt(zone.path);
  const isPlain = entries.every((entry) => STANDARD_ENTRIES.includes(entry));
  if (dataset && isPlain && pool.descendants(dataset).every(({ type }) => type === "snapshot")) {
    await pool.destroyTree(dataset);
  } else {
    await global.sh`rm -rf ${STANDARD_ENTRIES.map((entry) => `${zone.path}/${entry}`)}; rmdir ${zone.path} || :`;
  }
  Object.assign(zone, { state: "configured", uuid: "" });
}
