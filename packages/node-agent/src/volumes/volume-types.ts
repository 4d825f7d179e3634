import { join } from "node:path";
import type { Client } from "@reddwarf/client";
import {
  allContainers,
  type EmptyDirVolumeSource,
  type Pod,
  podTotals,
  type ProjectedVolumeSource,
  Quantity,
  type Volume,
} from "@reddwarf/core";
import type { Runtime } from "../runtimes/runtime";
import { ClaimedVolume } from "./claimed-volume";
import type { PodFacts } from "./downward";
import { makeDirectory } from "./files";
import { mountTmpfs } from "./host-mounts";
import { ensureHostPath } from "./host-path";
import { projectionOf } from "./projection";
import type { Storage } from "./storage";

/** A volume of a pod, as a path on the host. */
export interface HostVolume {
  readonly name: string;
  readonly path: string;
  /** The agent writes its files, and containers can only read them. */
  readonly projection?: ProjectedVolumeSource;
  readonly readOnly?: boolean;
  readonly needsMemory?: boolean;
  /** Finds out the path, before anything else. Safe to repeat. */
  readonly locate?: (client: Client) => Promise<void>;
  /** Makes or checks the path, before the sandbox boots. Safe to repeat until a container has used it. */
  readonly setUp?: () => Promise<void> | void;
  /** It is set up again before each start of a container, since others may remove it. */
  readonly isShared?: boolean;
}

export interface VolumeHost {
  readonly storage: Storage;
  readonly features: Runtime["features"];
  readonly node: PodFacts["node"] & { readonly name: string };
}

/** Those that a container uses. The others cost nothing, and can't hold the pod up. */
export function hostVolumesOf(pod: Pod, host: VolumeHost): HostVolume[] {
  const used = new Set(
    allContainers(pod.spec).flatMap((c) =>
      [...(c.volumeMounts ?? []), ...(c.volumeDevices ?? [])].map(({ name }) => name),
    ),
  );
  return (pod.spec.volumes ?? [])
    .filter(({ name }) => used.has(name))
    .map((volume) =>
      (volume.persistentVolumeClaim ?? volume.ephemeral)
        ? new ClaimedVolume(volume, pod, host)
        : { name: volume.name, ...place(volume, pod, host) },
    );
}

function place(volume: Volume, pod: Pod, host: VolumeHost): Omit<HostVolume, "name"> {
  const { name, emptyDir, hostPath, ...others } = volume;
  const projection = projectionOf(volume);
  if (projection)
    return {
      path: join(host.storage.inMemory(pod.metadata.uid), name),
      projection,
      readOnly: true,
      needsMemory: true,
    };
  if (hostPath) return { path: hostPath.path, setUp: () => ensureHostPath(hostPath), isShared: true };
  if (!emptyDir) return refused(`this node can't mount a volume of the type ${Object.keys(others).join()}`);
  if (emptyDir.medium && emptyDir.medium !== "Memory")
    return refused(`this node has no medium ${emptyDir.medium}`);
  return placeEmptyDir(name, emptyDir, pod, host);
}

function placeEmptyDir(name: string, source: EmptyDirVolumeSource, pod: Pod, host: VolumeHost) {
  const { storage, features, node } = host;
  const needsMemory = source.medium === "Memory";
  const path = join(
    needsMemory ? storage.inMemory(pod.metadata.uid) : storage.onDisk(pod.metadata.uid),
    name,
  );
  const fsGroup = features.has("users") ? pod.spec.securityContext?.fsGroup : undefined;
  const mode = 0o777 | (needsMemory ? 0o1000 : 0) | (fsGroup === undefined ? 0 : 0o2000);
  async function setUp(): Promise<void> {
    if (needsMemory && features.has("isolation")) {
      makeDirectory(path, 0o700);
      await mountTmpfs(path, memorySizeBytes(source, pod, node));
    }
    makeDirectory(path, mode, fsGroup);
  }
  return { path, needsMemory, setUp };
}

/** The least of its own limit, the pod's and the node's. */
function memorySizeBytes(
  { sizeLimit }: EmptyDirVolumeSource,
  { spec }: Pod,
  node: VolumeHost["node"],
): number {
  const isLimited =
    spec.resources?.limits?.memory ?? allContainers(spec).every((c) => c.resources?.limits?.memory);
  const limits = [
    Quantity.parse(sizeLimit ?? 0),
    isLimited ? podTotals(spec, "limits").get("memory") : undefined,
  ];
  const sizes = limits.map((limit) => Number(limit?.units ?? 0)).filter((bytes) => bytes > 0);
  return Math.min(...sizes, node.allocatable.memoryBytes);
}

function refused(message: string): Omit<HostVolume, "name"> {
  return { path: "", setUp: () => Promise.reject(new Error(message)) };
}
