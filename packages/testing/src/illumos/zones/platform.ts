// What a ready zone has around it: mounts, devices and links.
import { dirname, join } from "node:path";
import { Failure, NotSimulated } from "../call";
import { isWithin, TOOLS } from "../global-zone";
import type { Machine } from "../machine";
import { type Brand, expand } from "./brand";
import { refuseIf, resourcesOf } from "./config";
import type { Zone } from "./zone";

/** Linux's numbers for the devices that both systems have. */
const DEVICES: Record<string, string | undefined> = {
  null: "1 3",
  zero: "1 5",
  full: "1 7",
  random: "1 8",
  urandom: "1 9",
  tty: "5 0",
};
export const PROC_TYPES = ["proc", "lx_proc", "lxproc"];
/** Linux has nothing like them, so they stay empty. */
const KERNEL_TYPES = ["ctfs", "objfs", "sharefs", "fd"];

export async function mountAll(machine: Machine, zone: Zone, brand: Brand): Promise<void> {
  for (const { special = "", directory = "", type = "", opt = "" } of brand.mounts) {
    await mountOne(machine, zone, brand, type, expand(special, zone), expand(directory, zone), opt);
  }
  for (const { properties, options } of zone.config.resources.filter(({ type }) => type === "fs")) {
    const { type = "", special = "", dir = "" } = properties;
    await mountOne(machine, zone, brand, type, special, dir, options.join());
  }
  for (const { name = "" } of resourcesOf(zone.config, "dataset")) {
    const dataset = machine.pool.open(name);
    await machine.pool.unmount(dataset);
    dataset.properties.set("zoned", "on");
  }
}

async function mountOne(
  machine: Machine,
  zone: Zone,
  brand: Brand,
  type: string,
  special: string,
  directory: string,
  options: string,
): Promise<void> {
  const { global } = machine;
  if (KERNEL_TYPES.includes(type)) return;
  const target = join(zone.root, directory);
  for (let path = type === "mntfs" ? dirname(target) : target; path !== zone.root; path = dirname(path)) {
    refuseIf(
      (!isWithin(path, zone.root) || global.lstat(path)?.isSymbolicLink()) &&
        `${target} is not a valid mount point`,
    );
  }
  if (type === "mntfs") {
    await global.sh`ln -sf ../proc/self/mounts ${target}`;
    return;
  }
  await global.sh`
    if [ ${type} = lofs ] && [ -f ${special} ]; then
      mkdir -p ${dirname(target)}; [ -e ${target} ] || : >${target}
    else mkdir -p ${target}; fi`;
  if (PROC_TYPES.includes(type)) return;
  if (type === "dev") await makeDevices(machine, brand, target);
  else if (type !== "lofs" && type !== "tmpfs") throw new NotSimulated(`the file system ${type}`);
  else await global.sh`${TOOLS}/mount.sh -O -F ${type} -o ${options} ${special} ${target}`;
  machine.mounts.set(target, type === "lofs" ? global.realpath(special) : type);
}

async function makeDevices({ global }: Machine, { devices, symlinks }: Brand, target: string): Promise<void> {
  const has = (name: string) => devices.some(({ match }) => match === name);
  await global.sh`mount -t tmpfs -o mode=755 dev ${target}`;
  for (const { match = "", name = match } of devices) {
    const numbers = DEVICES[match.startsWith("zcons/") ? "null" : match];
    if (numbers) await global.sh`mknod -m 666 ${target}/${name} c ${numbers.split(" ")}`;
  }
  if (has("pts/*"))
    await global.sh`mkdir ${target}/pts; mount -t devpts -o newinstance,ptmxmode=666 pts ${target}/pts`;
  const links = [
    ...(has("ptmx") ? [{ source: "ptmx", target: "pts/ptmx" }] : []),
    ...(has("fd") ? [{ source: "fd", target: "../proc/self/fd" }] : []),
    ...symlinks,
  ];
  for (const link of links) await global.sh`ln -s ${link.target ?? ""} ${join(target, link.source ?? "")}`;
}

export function checkNoMounts({ global }: Machine, { name, root }: Zone): void {
  if (global.mountsWithin(root).every((path) => path === root)) return;
  throw new Failure(`zoneadm: zone '${name}': These file-systems are mounted on subdirectories of ${root}.`);
}

/** All that is mounted below the zone's root, whoever mounted it. */
export async function unmountAll({ global, mounts, pool }: Machine, zone: Zone): Promise<void> {
  const paths = global.mountsWithin(zone.root).filter((path) => path !== zone.root);
  const tops = paths.filter((path) => !paths.some((other) => other !== path && isWithin(path, other)));
  await global.sh`for path in ${tops}; do umount -l "$path"; done`;
  for (const dataset of paths.map((path) => pool.mountedAt(path))) if (dataset) dataset.mountedAt = undefined;
  for (const path of mounts.keys()) if (isWithin(path, zone.root)) mounts.delete(path);
}

export function claimLinks({ network }: Machine, zone: Zone): void {
  if (zone.config.properties["ip-type"] !== "exclusive") return;
  for (const { physical = "", "global-nic": over } of resourcesOf(zone.config, "net")) {
    if (over !== undefined) throw new NotSimulated("global-nic");
    const link = network.links.get(physical);
    if (!link || link.zone !== undefined || link.kind === "etherstub" || network.interfaces.has(physical)) {
      throw new Failure(
        `failed to add network device ${physical}: ${link ? "link busy" : "object not found"}`,
      );
    }
    link.zone = zone.name;
  }
}

export async function releaseLinks({ network }: Machine, zone: Zone): Promise<void> {
  for (const link of network.links.values()) {
    if (link.zone !== zone.name) continue;
    link.zone = undefined;
    await network.unplug(link);
  }
}
