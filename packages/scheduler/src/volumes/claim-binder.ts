import type { Client } from "@reddwarf/client";
import {
  BOUND_BY_CONTROLLER_ANNOTATION,
  isClaimBound,
  isReservedFor,
  keyOf,
  PersistentVolumeClaims,
  PersistentVolumes,
  SELECTED_NODE_ANNOTATION,
  type StoredMeta,
} from "@reddwarf/core";
import { Recent } from "../recent";
import { Buckets } from "../snapshot/buckets";
import type { Snapshot } from "../snapshot/snapshot";
import type { VolumeChoice } from "../snapshot/storage";
import { isReachable } from "./chooser";

const BOUND = Symbol("bound");
const UNDER_WAY = Symbol("under way");
const WRITES_KEPT = 1024;

/** Tells the volume binder or a provisioner what was chosen for a claim, and waits until they have bound it. */
export class ClaimBinder {
  /** By the claim's `namespace/name`. */
  private readonly waits = new Buckets<() => void>();
  private readonly allWaits = new Set<() => void>();
  private readonly writes = new Recent<Promise<number>>(WRITES_KEPT);

  constructor(
    private readonly client: Pick<Client, "patch">,
    private readonly snapshot: Snapshot,
  ) {}

  /** Resolves with the cause if a choice has come to nothing, time has run out or the signal has fired. */
  async bindAll(
    choices: readonly VolumeChoice[],
    timeoutSeconds: number,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const ending = new AbortController();
    const timer = setTimeout(
      () => ending.abort(`not bound after ${timeoutSeconds} s`),
      timeoutSeconds * 1000,
    ).unref();
    signal.addEventListener("abort", () => ending.abort("the pod no longer waits for it"));
    const letGo = this.snapshot.storage.hold(choices);
    try {
      await Promise.all(choices.map((choice) => this.bind(choice, ending.signal)));
      return undefined;
    } catch (error) {
      return error instanceof Error ? error.message : String(error);
    } finally {
      letGo();
      clearTimeout(timer);
      ending.abort();
    }
  }

  private async bind(choice: VolumeChoice, signal: AbortSignal): Promise<void> {
    const written = await this.writeOnce(choice);
    const key = keyOf(choice.claim.metadata);
    let look = () => {};
    try {
      await new Promise<void>((resolve, reject) => {
        look = () => {
          const state = signal.aborted ? String(signal.reason) : this.stateOf(choice, written);
          if (state === BOUND) resolve();
          else if (state !== UNDER_WAY)
            reject(new Error(`persistentvolumeclaim "${choice.claim.metadata.name}": ${state}`));
        };
        this.waits.add(key, look);
        this.allWaits.add(look);
        signal.addEventListener("abort", look);
        look();
      });
    } finally {
      this.waits.delete(key, look);
      this.allWaits.delete(look);
      signal.removeEventListener("abort", look);
    }
  }

  /** Looks again at one claim, or at all that are waited for. */
  review(claimKey?: string): void {
    for (const look of claimKey ? this.waits.get(claimKey) : this.allWaits) look();
  }

  /** Pods that share a claim share the write, since a second on the same version would conflict. */
  private writeOnce(choice: VolumeChoice): Promise<number> {
    const { uid, resourceVersion } = (choice.volume ?? choice.claim).metadata;
    const key = `${choice.claim.metadata.uid} ${uid} ${resourceVersion} ${choice.volume ? "" : choice.nodeName}`;
    return this.writes.obtain(key, () =>
      this.write(choice).catch((error: unknown) => {
        this.writes.drop(key);
        throw error;
      }),
    );
  }

  /** Resolves with the version that shows the choice. The version that it was made on guards the write. */
  private async write({ claim, volume, nodeName }: VolumeChoice): Promise<number> {
    if (volume) {
      if (volume.spec.claimRef) return versionOf(volume);
      const { namespace, name, uid } = claim.metadata;
      const patch = {
        ...annotating(volume.metadata, BOUND_BY_CONTROLLER_ANNOTATION, "yes"),
        spec: { claimRef: { apiVersion: "v1", kind: PersistentVolumeClaims.kind, namespace, name, uid } },
      };
      return versionOf(await this.client.patch(PersistentVolumes, volume.metadata, patch));
    }
    if (claim.metadata.annotations?.[SELECTED_NODE_ANNOTATION] === nodeName) return versionOf(claim);
    const patch = annotating(claim.metadata, SELECTED_NODE_ANNOTATION, nodeName);
    return versionOf(await this.client.patch(PersistentVolumeClaims, claim.metadata, patch));
  }

  /** A string says why the choice has come to nothing. */
  private stateOf(choice: VolumeChoice, written: number): string | typeof BOUND | typeof UNDER_WAY {
    const { storage } = this.snapshot;
    const node = this.snapshot.node(choice.nodeName);
    const claim = storage.claims.get(keyOf(choice.claim.metadata));
    if (!node) return "the node is gone";
    if (claim?.metadata.uid !== choice.claim.metadata.uid || claim.metadata.deletionTimestamp)
      return "it was deleted";
    if (isClaimBound(claim)) {
      const volume = storage.volumes.get(claim.spec.volumeName ?? "");
      if (!volume) return UNDER_WAY;
      return isReachable(volume, node)
        ? BOUND
        : `its volume ${volume.metadata.name} is out of the node's reach`;
    }
    if (!choice.volume) {
      const isSelected = claim.metadata.annotations?.[SELECTED_NODE_ANNOTATION] === node.name;
      return isSelected || versionOf(claim) < written ? UNDER_WAY : "the provisioner gave up on the node";
    }
    const volume = storage.volumes.get(choice.volume.metadata.name);
    const isKept = volume && (isReservedFor(volume, claim) || versionOf(volume) < written);
    return isKept ? UNDER_WAY : `the volume ${choice.volume.metadata.name} is no longer reserved for it`;
  }
}

function annotating({ resourceVersion }: StoredMeta, key: string, value: string): object {
  return { metadata: { resourceVersion, annotations: { [key]: value } } };
}

function versionOf({ metadata }: { metadata: StoredMeta }): number {
  return Number(metadata.resourceVersion);
}
