import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ControllerContext } from "@reddwarf/client";
import { allContainers, jsonEqual, type Pod, Pods } from "@reddwarf/core";
import { errorCode } from "@reddwarf/daemon";
import { WaitingError } from "../pods/state";
import type { SandboxSpec } from "../runtimes/runtime";
import { completeWrite, writeAtomically } from "./atomic-directory";
import { ContainerMounts } from "./container-mounts";
import type { ObjectWatches } from "./object-watches";
import { objectOf, projectedFiles } from "./projection";
import { PodSources, UnreadError } from "./sources";
import { referencesOfVariables } from "./variables";
import { type HostVolume, hostVolumesOf, type VolumeHost } from "./volume-types";

const REASON = "FailedMount";
const REWRITE_MS = 10_000;
/** Among a pod's volumes on disk and in memory: they are set up, and containers may have changed them since. */
const READY = ".ready";

export interface VolumeContext extends VolumeHost {
  readonly api: ControllerContext;
  readonly watches: ObjectWatches;
}

/** Sets up the volumes of one pod, and keeps their files current until `close`. */
export class PodVolumes {
  readonly sources: PodSources;
  readonly mounts: ContainerMounts;
  private readonly volumes: readonly HostVolume[];
  /** Those that have their files. From then on, a source that goes missing doesn't hold up the pod. */
  private readonly written = new Set<HostVolume>();
  private readonly isSimulated: boolean;
  private rewrite: NodeJS.Timeout | undefined;

  constructor(
    private pod: Pod,
    private readonly context: VolumeContext,
  ) {
    this.isSimulated = !context.features.has("processes");
    const volumes = hostVolumesOf(pod, context);
    this.volumes = this.isSimulated ? volumes.flatMap(withoutTokens) : volumes;
    this.sources = new PodSources(pod, context.watches, context.api, () => this.refresh());
    this.mounts = new ContainerMounts(pod.metadata.uid, this.volumes, context);
    this.requestAll();
  }

  /** Volumes that an earlier agent has filled are taken as they are, without a word from the API server. */
  async prepare(signal: AbortSignal): Promise<SandboxSpec["mounts"]> {
    if (!this.isSimulated && this.volumes.length > 0) await this.setUp();
    await this.sources.settle({ name: "", reason: REASON, signal }, () => {
      for (const volume of this.volumes) if (!this.written.has(volume)) this.write(volume);
    });
    if (this.isSimulated) return [];
    const whole = this.volumes.map(({ path, readOnly = false }) => ({ source: path, readOnly }));
    const parts = new Map(this.volumesWithSubPaths().map((v) => [this.mounts.subPathsOf(v), !!v.projection]));
    for (const directory of parts.keys()) mkdirSync(directory, { recursive: true });
    return [...whole, ...[...parts].map(([source, readOnly]) => ({ source, readOnly }))];
  }

  update(pod: Pod): void {
    const shown = ({ metadata }: Pod) => [
      metadata.labels ?? {},
      metadata.annotations ?? {},
      metadata.generation ?? 0,
    ];
    const isSame = jsonEqual(shown(pod), shown(this.pod));
    this.pod = pod;
    if (!isSame) this.refresh();
  }

  close(): void {
    this.sources.close();
    clearTimeout(this.rewrite);
  }

  /** Asks for all that the pod will read, so that the answers come together. */
  private requestAll(): void {
    for (const source of this.volumes.flatMap(({ projection }) => projection?.sources ?? [])) {
      const object = objectOf(source);
      if (object) this.sources.followObject(object);
      if (source.serviceAccountToken) this.sources.followToken(source.serviceAccountToken);
    }
    for (const reference of allContainers(this.pod.spec).flatMap(referencesOfVariables)) {
      this.sources.followObject(reference);
    }
  }

  private async setUp(): Promise<void> {
    const { storage, api } = this.context;
    const { uid } = this.pod.metadata;
    const markerOf = ({ needsMemory }: HostVolume) =>
      join(needsMemory ? storage.inMemory(uid) : storage.onDisk(uid), READY);
    try {
      storage.claimDisk(uid);
      if (this.volumes.some(({ needsMemory }) => needsMemory)) await storage.claimMemory(uid);
      const fresh = this.volumes.filter((volume) => volume.setUp && !existsSync(markerOf(volume)));
      for (const volume of this.volumes) {
        try {
          await volume.locate?.(api.client);
          if (fresh.includes(volume)) await volume.setUp?.();
        } catch (error) {
          throw failureOf(volume, error);
        }
      }
      for (const marker of new Set(fresh.map(markerOf))) writeFileSync(marker, "");
      for (const volume of this.volumes)
        if (volume.projection && completeWrite(volume.path)) this.written.add(volume);
    } catch (error) {
      throw new WaitingError(REASON, (error as Error).message);
    }
    // What changed while no agent ran may have arrived by now.
    this.refresh();
  }

  private write(volume: HostVolume): void {
    if (!volume.projection) return;
    const { pod, context } = this;
    const ownership = context.features.has("users")
      ? { fsGroup: pod.spec.securityContext?.fsGroup }
      : undefined;
    try {
      const files = projectedFiles(volume.projection, { pod, node: context.node }, this.sources);
      if (!this.isSimulated) writeAtomically(volume.path, files, ownership);
      this.written.add(volume);
    } catch (error) {
      throw failureOf(volume, error);
    }
  }

  /** A volume that can't be brought up to date keeps the files that it has. */
  private refresh(): void {
    clearTimeout(this.rewrite);
    if (this.sources.isClosed) return;
    let hasHostFailed = false;
    for (const volume of this.written) {
      try {
        this.write(volume);
      } catch (error) {
        if (error instanceof UnreadError) continue;
        const { message, cause } = error as Error;
        this.context.api.events.record(Pods, this.pod, { type: "Warning", reason: REASON, message });
        hasHostFailed ||= errorCode(cause) !== undefined;
      }
    }
    // No watch tells when a full file system has room again.
    if (hasHostFailed) this.rewrite = setTimeout(() => this.refresh(), REWRITE_MS).unref();
  }

  private volumesWithSubPaths(): HostVolume[] {
    const mounts = allContainers(this.pod.spec).flatMap(({ volumeMounts = [] }) => volumeMounts);
    const names = new Set(
      mounts.filter((mount) => mount.subPath || mount.subPathExpr).map(({ name }) => name),
    );
    return this.volumes.filter(({ name }) => names.has(name));
  }
}

/** A simulated pod waits for its ConfigMaps and Secrets like any other, but has no use for access to the API. */
function withoutTokens(volume: HostVolume): HostVolume[] {
  const { projection } = volume;
  return !projection || projection.sources?.some((source) => source.serviceAccountToken) ? [] : [volume];
}

function failureOf({ name }: HostVolume, cause: unknown): Error {
  const message = `MountVolume.SetUp failed for volume "${name}" : ${(cause as Error).message}`;
  return new (cause instanceof UnreadError ? UnreadError : Error)(message, { cause });
}
