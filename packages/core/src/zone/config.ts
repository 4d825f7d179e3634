import { createHash } from "node:crypto";
import type { ObjectMeta, PodSpec } from "../api/types.generated";
import { brandOfPod, DEFAULT_BRAND } from "../brands";
import { podRequests } from "../pod";
import { type ZoneCaps, zoneCapsOf, zoneSwapOf } from "./caps";

export interface ZoneConfig {
  readonly name: string;
  readonly brand: string;
  readonly zonepath: string;
  readonly caps: ZoneCaps;
  readonly swapBytes?: number;
  readonly cpuShares?: number;
  /** Threads count too. */
  readonly processesMax?: number;
  /** Say whose zone it is, and give its brand settings. */
  readonly attrs: Readonly<Record<string, string>>;
  /** The rest is known only on a host. */
  readonly net?: { readonly link: string; readonly cidr: string; readonly gateway: string };
  readonly mounts?: readonly {
    readonly source: string;
    readonly target: string;
    readonly readOnly: boolean;
  }[];
  readonly devices?: readonly string[];
}

export interface ZoneDefaults {
  readonly defaultBrand?: string;
  readonly zonepathPrefix?: string;
  readonly podMaxPids?: number;
}

/** What of a pod decides its zone. */
export interface ZoneRequest {
  readonly namespace: string;
  readonly name: string;
  readonly uid?: string;
  readonly brand: string;
  readonly caps: ZoneCaps;
  readonly swapBytes?: number;
  readonly cpuRequestMillis: number;
  readonly processesMax: number;
}

export const DEFAULT_ZONEPATH_PREFIX = "/zones";
export const DEFAULT_POD_MAX_PIDS = 4096;
export const ZONE_NAME_PREFIX = "rw-";

const ZONE_NAME_LENGTH_MAX = 63;
const HASH_LENGTH = 12;
const CPU_SHARES_MAX = 65535;
/** What lx tells programs. The C libraries of current images refuse to start on much less. */
const LINUX_VERSION = "5.10.0";
const MACHINE = { cpusMax: 32, memoryBytes: 2 ** 30 };

export function zoneConfigOf(
  pod: { metadata: ObjectMeta & { name: string }; spec: PodSpec },
  { defaultBrand = DEFAULT_BRAND, zonepathPrefix, podMaxPids = DEFAULT_POD_MAX_PIDS }: ZoneDefaults = {},
): ZoneConfig {
  const { name, namespace = "default", uid } = pod.metadata;
  const request: ZoneRequest = {
    namespace,
    name,
    uid,
    brand: brandOfPod(pod, defaultBrand),
    caps: zoneCapsOf(pod.spec),
    swapBytes: zoneSwapOf(pod.spec),
    cpuRequestMillis: podRequests(pod.spec).cpuMillis,
    processesMax: podMaxPids,
  };
  return zoneConfigFor(request, zonepathPrefix);
}

export function zoneConfigFor(request: ZoneRequest, zonepathPrefix = DEFAULT_ZONEPATH_PREFIX): ZoneConfig {
  const { namespace, uid, brand, caps, swapBytes, cpuRequestMillis, processesMax } = request;
  const name = zoneName(namespace, request.name, uid);
  const config = {
    name,
    brand,
    zonepath: `${zonepathPrefix.replace(/\/+$/, "")}/${name}`,
    // A share for each 10 millicores, which is also the step of a cap.
    cpuShares: Math.min(Math.max(Math.ceil(cpuRequestMillis / 10), 1), CPU_SHARES_MAX),
    processesMax,
  };
  const attrs = {
    "reddwarf.namespace": namespace,
    "reddwarf.pod": request.name,
    ...(uid && { "reddwarf.uid": uid }),
    ...(brand === "lx" && { "kernel-version": LINUX_VERSION }),
  };
  if (brand !== "bhyve") return { ...config, caps, swapBytes, attrs };
  // A machine's memory is fixed and locked, so it takes no cap.
  return { ...config, caps: { cpuMillis: caps.cpuMillis }, attrs: { ...attrs, ...machineSize(caps) } };
}

function machineSize({ cpuMillis = 1, memoryBytes = MACHINE.memoryBytes }: ZoneCaps) {
  return {
    vcpus: String(Math.min(Math.ceil(cpuMillis / 1000), MACHINE.cpusMax)),
    ram: `${Math.ceil(memoryBytes / 2 ** 20)}M`,
  };
}

/** Readable in `zoneadm list`. The hash tells apart pods whose names are cut, and a pod from its successor. */
function zoneName(namespace: string, podName: string, uid = ""): string {
  const hash = createHash("sha256").update(`${namespace}/${podName}/${uid}`).digest("hex");
  const readable = `${ZONE_NAME_PREFIX}${namespace}-${podName}`.replace(/[^A-Za-z0-9.-]/g, "_");
  return `${readable.slice(0, ZONE_NAME_LENGTH_MAX - HASH_LENGTH - 1)}-${hash.slice(0, HASH_LENGTH)}`;
}
