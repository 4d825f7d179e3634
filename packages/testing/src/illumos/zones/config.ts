// A zone's configuration, and the rules for each of its parts.
import { isIP } from "node:net";
import { Failure, parseSize } from "../call";
import { isLinkName } from "../network/network";

export type Properties = Record<string, string | undefined>;

export interface Resource {
  readonly type: string;
  readonly properties: Properties;
  /** Of a file system. */
  readonly options: string[];
}

export interface ZoneConfig {
  readonly properties: Properties;
  resources: Resource[];
}

/** Gives what is wrong with a value. */
type Check = (value: string, name: string) => string | false;

const anything: Check = () => false;
const oneOf =
  (...values: string[]): Check =>
  (value, name) =>
    !values.includes(value) && `${name} must be one of: ${values.join(", ")}`;
const whole =
  (least: number, most = Infinity): Check =>
  (value, name) =>
    !(/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most) &&
    `${name} property is out of range.`;
const absolute: Check = (value) => !value.startsWith("/") && `${value} is not an absolute path.`;
const size: Check = (value) =>
  parseSize(value) === undefined &&
  "A non-negative number with a required scale suffix (K, M, G or T) was expected here.";
const link: Check = (value) => !isLinkName(value) && `${value}: invalid link name`;
const address: Check = (value) => {
  const [, host = "", prefix = "0"] = /^([^/]*)(?:\/(\d+))?$/.exec(value) ?? [];
  return (isIP(host) === 0 || Number(prefix) > (isIP(host) === 4 ? 32 : 128)) && `${value}: bogus IP address`;
};

export const GLOBAL_PROPERTIES: Record<string, Check> = {
  zonepath: absolute,
  brand: anything,
  autoboot: oneOf("true", "false"),
  bootargs: anything,
  limitpriv: anything,
  "scheduling-class": anything,
  "ip-type": oneOf("shared", "exclusive"),
  "fs-allowed": anything,
  "cpu-shares": whole(0, 65535),
  "max-lwps": whole(100),
  "max-processes": whole(100),
};

interface ResourceRules {
  readonly properties: Record<string, Check>;
  readonly required: readonly string[];
  /** The property that no two may share. Without one, a zone has at most one of the kind. */
  readonly key?: string;
}

export const RESOURCES: Record<string, ResourceRules> = {
  net: {
    properties: {
      physical: link,
      address,
      "allowed-address": address,
      defrouter: (value) => isIP(value) === 0 && `${value}: bogus IP address`,
      "global-nic": link,
    },
    required: ["physical"],
    key: "physical",
  },
  fs: {
    properties: { dir: absolute, special: anything, type: oneOf("lofs", "tmpfs") },
    required: ["dir", "special", "type"],
    key: "dir",
  },
  attr: {
    properties: { name: anything, type: oneOf("string", "int", "uint", "boolean"), value: anything },
    required: ["name", "type", "value"],
    key: "name",
  },
  dataset: { properties: { name: anything }, required: ["name"], key: "name" },
  device: { properties: { match: anything }, required: ["match"], key: "match" },
  "capped-cpu": {
    properties: {
      ncpus: (value) =>
        !(/^\d*\.?\d+$/.test(value) && Number(value) >= 0.01) && "ncpus property is out of range.",
    },
    required: ["ncpus"],
  },
  "dedicated-cpu": { properties: { ncpus: whole(1) }, required: ["ncpus"] },
  "capped-memory": {
    properties: {
      physical: (value, name) =>
        size(value, name) ||
        (Number(parseSize(value)) < 2 ** 20 && "physical value is too small.  It must be at least 1M."),
      swap: (value, name) =>
        size(value, name) ||
        (Number(parseSize(value)) < 50 * 2 ** 20 && "swap value is too small.  It must be at least 50M."),
      locked: size,
    },
    required: [],
  },
};

const ATTR_VALUES: Record<string, (value: string) => boolean> = {
  string: (value) => Buffer.byteLength(value) <= 255,
  int: (value) => /^-?\d+$/.test(value),
  uint: (value) => /^\d+$/.test(value),
  boolean: (value) => value === "true" || value === "false",
};

export function refuseIf(problem: string | false | undefined): void {
  if (problem) throw new Failure(problem);
}

export function resourcesOf({ resources }: ZoneConfig, type: string): Properties[] {
  return resources.filter((resource) => resource.type === type).map(({ properties }) => properties);
}

export function attrOf(config: ZoneConfig, name: string): string | undefined {
  return resourcesOf(config, "attr").find((attr) => attr.name === name)?.value;
}

/** What `end` checks. `others` are the zone's other resources of that type. */
export function checkResource({ type, properties }: Resource, others: readonly Properties[]): void {
  const { required = [], key = "" } = RESOURCES[type] ?? {};
  refuseIf(required.map((name) => !properties[name] && `${name} not specified`).find(Boolean));
  refuseIf(
    Object.keys(properties).length === 0 && `One or more of physical, swap and locked must be specified.`,
  );
  if (others.some((other) => other[key] === properties[key])) {
    throw new Failure(`A ${type} resource with the ${key} '${String(properties[key])}' already exists.`);
  }
  if (type !== "attr") return;
  const { name = "", type: kind = "", value = "" } = properties;
  refuseIf(name.startsWith("zone") && `${name}: names starting with "zone" are reserved.`);
  refuseIf(
    !/^[A-Za-z0-9][A-Za-z0-9.-]*$/.test(name) &&
      `${name}: can only contain alpha-numeric characters, '-' and '.'`,
  );
  refuseIf(!ATTR_VALUES[kind]?.(value) && `invalid attr value for type=${kind}`);
}

/** What `verify` and `commit` check, apart from the brand. */
export function checkConfig(config: ZoneConfig): void {
  const { properties } = config;
  const has = (type: string) => resourcesOf(config, type).length > 0;
  refuseIf(!properties.zonepath && "zonepath cannot be empty.");
  refuseIf(
    has("dedicated-cpu") &&
      (has("capped-cpu") || "cpu-shares" in properties) &&
      "dedicated-cpu is incompatible with capped-cpu and cpu-shares.",
  );
  refuseIf(
    "cpu-shares" in properties &&
      (properties["scheduling-class"] ?? "FSS") !== "FSS" &&
      "cpu-shares is incompatible with a scheduling-class other than FSS.",
  );
  for (const net of resourcesOf(config, "net")) {
    if (properties["ip-type"] === "shared") {
      refuseIf(!net.address && "net: address not specified");
      refuseIf(net["allowed-address"] && "net: allowed-address cannot be specified for a shared IP type");
    } else {
      refuseIf(net.address && "net: address cannot be specified for an exclusive IP type");
      refuseIf(net.defrouter && !net["allowed-address"] && "net: defrouter requires allowed-address");
    }
  }
}
