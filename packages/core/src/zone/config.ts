import { createHash } from "node:crypto";
import type { ObjectMeta, PodSpec } from "../api/types.generated";
import { brandOfPod, DEFAULT_BRAND } from "../brands";
import { type ZoneCaps, zoneCapsOf } from "./caps";

export interface ZoneConfig {
  readonly name: string;
  readonly brand: string;
  readonly zonepath: string;
  readonly caps: ZoneCaps;
  /** Say whose zone it is. */
  readonly attrs: Readonly<Record<string, string>>;
}

export interface ZoneDefaults {
  readonly defaultBrand?: string;
  readonly zonepathPrefix?: string;
}

export const DEFAULT_ZONEPATH_PREFIX = "/zones";

const ZONE_NAME_LENGTH_MAX = 63;
const HASH_LENGTH = 12;

export function zoneConfigOf(
  pod: { metadata: ObjectMeta & { name: string }; spec: PodSpec },
  { defaultBrand = DEFAULT_BRAND, zonepathPrefix = DEFAULT_ZONEPATH_PREFIX }: ZoneDefaults = {},
): ZoneConfig {
  const { name: podName, namespace = "default", uid } = pod.metadata;
  const name = zoneName(namespace, podName, uid);
  return {
    name,
    brand: brandOfPod(pod, defaultBrand),
    zonepath: `${zonepathPrefix.replace(/\/+$/, "")}/${name}`,
    caps: zoneCapsOf(pod.spec),
    attrs: { "reddwarf.namespace": namespace, "reddwarf.pod": podName, ...(uid && { "reddwarf.uid": uid }) },
  };
}

/** Readable in `zoneadm list`. The hash tells apart pods whose names are cut, and a pod from its successor. */
function zoneName(namespace: string, podName: string, uid = ""): string {
  const hash = createHash("sha256").update(`${namespace}/${podName}/${uid}`).digest("hex");
  const readable = `rw-${namespace}-${podName}`.replace(/[^A-Za-z0-9.-]/g, "_");
  return `${readable.slice(0, ZONE_NAME_LENGTH_MAX - HASH_LENGTH - 1)}-${hash.slice(0, HASH_LENGTH)}`;
}
