// The volumes whose files the agent writes. A ConfigMap, Secret or downwardAPI volume is a projection of one source.
import {
  allContainers,
  type ConfigMapProjection,
  type DownwardAPIVolumeFile,
  type Pod,
  type ProjectedVolumeSource,
  type Volume,
  type VolumeProjection,
} from "@reddwarf/core";
import { securityOf } from "../pods/unsupported";
import { fieldValue, type PodFacts, resourceValue } from "./downward";
import type { Reference } from "./object-watches";
import type { Sources } from "./sources";

export interface VolumeFile {
  readonly path: string;
  readonly content: Buffer;
  readonly mode: number;
  readonly uid?: number;
}

type ObjectProjection = Reference & ConfigMapProjection;
type Draft = Omit<VolumeFile, "mode"> & { readonly mode?: number };

const DEFAULT_MODE = 0o644;

export function projectionOf(volume: Volume): ProjectedVolumeSource | undefined {
  const { projected, configMap, secret, downwardAPI } = volume;
  if (configMap) return { defaultMode: configMap.defaultMode, sources: [{ configMap }] };
  if (downwardAPI) return { defaultMode: downwardAPI.defaultMode, sources: [{ downwardAPI }] };
  if (!secret) return projected;
  return { defaultMode: secret.defaultMode, sources: [{ secret: { ...secret, name: secret.secretName } }] };
}

export function objectOf({ configMap, secret }: VolumeProjection): ObjectProjection | undefined {
  if (configMap) return { ...configMap, kind: "ConfigMap", name: configMap.name ?? "" };
  return secret && { ...secret, kind: "Secret", name: secret.name ?? "" };
}

/** Of two files with one path, the later source's wins. */
export function projectedFiles(
  volume: ProjectedVolumeSource,
  facts: PodFacts,
  sources: Sources,
): VolumeFile[] {
  const { defaultMode = DEFAULT_MODE } = volume;
  const groupBits = facts.pod.spec.securityContext?.fsGroup === undefined ? 0 : 0o440;
  const files = (volume.sources ?? [])
    .flatMap((source) => filesOf(source, facts, sources))
    .map((file) => ({ ...file, mode: (file.mode ?? defaultMode) | groupBits }));
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

function filesOf(source: VolumeProjection, facts: PodFacts, sources: Sources): Draft[] {
  const { downwardAPI, serviceAccountToken: token } = source;
  const object = objectOf(source);
  if (object) return objectFiles(object, sources);
  if (downwardAPI) return (downwardAPI.items ?? []).map((item) => downwardFile(item, facts));
  if (token)
    return [{ path: token.path, content: Buffer.from(sources.token(token)), ...tokenAccess(facts.pod) }];
  const [type] = Object.keys(source);
  if (type) throw new Error(`this node can't project a ${type}`);
  return [];
}

function objectFiles(object: ObjectProjection, sources: Sources): Draft[] {
  const entries = sources.entries(object, object.optional);
  if (!entries) return [];
  const values = new Map([...entries.values, ...entries.binary]);
  if (!object.items?.length) return [...values].map(([path, content]) => ({ path, content }));
  return object.items.flatMap(({ key, path, mode }) => {
    const content = values.get(key);
    if (content) return [{ path, content, mode }];
    if (object.optional) return [];
    const noun = object.kind === "Secret" ? "secret" : "config";
    throw new Error(
      `${object.kind.toLowerCase()} "${object.name}" references non-existent ${noun} key: ${key}`,
    );
  });
}

function downwardFile(
  { path, mode, fieldRef, resourceFieldRef }: DownwardAPIVolumeFile,
  facts: PodFacts,
): Draft {
  const text = fieldRef
    ? fieldValue(fieldRef, facts)
    : resourceFieldRef && resourceValue(resourceFieldRef, facts);
  return { path, mode, content: Buffer.from(text ?? "") };
}

/** A token is private wherever it is known who must read it: the pod's one user, or its fsGroup. */
function tokenAccess(pod: Pod): Pick<Draft, "mode" | "uid"> {
  const users = new Set(allContainers(pod.spec).map((container) => securityOf(pod, container).runAsUser));
  const [uid] = users.size === 1 ? users : [];
  return uid === undefined && pod.spec.securityContext?.fsGroup === undefined ? {} : { mode: 0o600, uid };
}
