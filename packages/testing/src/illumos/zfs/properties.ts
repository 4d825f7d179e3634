import { assignment, Failure, NotSimulated, parseSize, simulated } from "../call";
import { type Dataset, parentOf, type Pool, POOL, POOL_BYTES } from "./pool";

const SWITCH = /^(on|off)$/;
const SIZES = ["quota", "refquota", "reservation", "refreservation", "volsize"];

/** Each with its default, and what it accepts. */
const SETTINGS: Record<string, [string, RegExp]> = {
  mountpoint: ["", /^(\/.*|none|legacy)$/],
  canmount: ["on", /^(on|off|noauto)$/],
  compression: ["off", /^(on|off|lz4|lzjb|zle|gzip(-[1-9])?)$/],
  atime: ["on", SWITCH],
  devices: ["on", SWITCH],
  exec: ["on", SWITCH],
  readonly: ["off", SWITCH],
  setuid: ["on", SWITCH],
  zoned: ["off", SWITCH],
};

const isUsers = (property: string) => property.includes(":");
const isInherited = (property: string) => property !== "canmount" && !SIZES.includes(property);

/** Checks `name=value`, and gives sizes in bytes. */
export function parseProperty(text: string, context: string): [string, string] {
  const [name, value] = assignment(text);
  const refuse = (why: string) => new Failure(`${context}: ${why}`);
  if (isUsers(name)) {
    if (!/^[a-z0-9:._-]{1,255}$/.test(name)) throw refuse(`invalid property '${name}'`);
    if (Buffer.byteLength(value) >= 8192) throw refuse(`property '${name}' is too long`);
  } else if (SIZES.includes(name)) {
    const bytes = value === "none" ? 0 : parseSize(value.replace(/(?<=[KMGT])B$/i, ""));
    if (bytes === undefined) throw refuse(`bad numeric value '${value}'`);
    if (bytes === 0 && value !== "none" && name.endsWith("quota"))
      throw refuse("use 'none' to disable quota/refquota");
    if (name === "volsize" && bytes % 8192 !== 0)
      throw refuse("volume size must be a multiple of volume block size");
    return [name, String(bytes)];
  } else if (!simulated(SETTINGS, name, "the property")[1].test(value)) {
    throw refuse(`bad value '${value}' for '${name}'`);
  }
  return [name, value];
}

export function propertyOf(pool: Pool, dataset: Dataset, name: string, isExact: boolean): string {
  const number = numberOf(pool, dataset, name);
  if (number !== undefined && !isExact) throw new NotSimulated(`${name} without -p`);
  if (number !== undefined) return String(number);
  if (isUsers(name)) return pool.inherited(dataset, name) ?? "-";
  if (name === "name" || name === "type") return dataset[name];
  if (name === "origin") return dataset.origin?.name ?? "-";
  if (name === "mountpoint") return pool.mountpoint(dataset);
  if (name === "mounted") return dataset.type !== "filesystem" ? "-" : dataset.mountedAt ? "yes" : "no";
  if (name === "clones" || name === "defer_destroy") {
    if (dataset.type !== "snapshot") return "-";
    if (name === "defer_destroy") return dataset.isDeferred ? "on" : "off";
    return pool
      .clones(dataset)
      .map((clone) => clone.name)
      .join();
  }
  const [standard] = simulated(SETTINGS, name, "the property");
  return (isInherited(name) ? pool.inherited(dataset, name) : dataset.properties.get(name)) ?? standard;
}

export function sourceOf(pool: Pool, dataset: Dataset, name: string): string {
  if (dataset.properties.has(name)) return "local";
  const setter = isInherited(name) ? pool.setter(dataset, name) : undefined;
  if (setter) return `inherited from ${setter.name}`;
  return name in SETTINGS || SIZES.includes(name) ? "default" : "-";
}

function numberOf(pool: Pool, dataset: Dataset, name: string): number | undefined {
  if (SIZES.includes(name)) return Number(dataset.properties.get(name) ?? 0);
  if (name === "used") return pool.used(dataset);
  if (name === "referenced" || name === "refer") return pool.referenced(dataset);
  if (name === "available" || name === "avail") return available(pool, dataset);
  return name === "creation" ? Math.floor(dataset.createdAtMs / 1000) : undefined;
}

function available(pool: Pool, dataset: Dataset): number {
  const above = dataset.name === POOL ? POOL_BYTES : available(pool, pool.open(parentOf(dataset.name)));
  return Math.max(0, Math.min(above, pool.quota(dataset) - pool.used(dataset)));
}
