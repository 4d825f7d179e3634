import {
  type ControllerContext,
  type EventNote,
  ignoreNotFound,
  type SharedWatch,
  type WorkQueue,
  workQueueFor,
} from "@reddwarf/client";
import {
  HOSTNAME_LABEL,
  isConflict,
  LOCAL_PROVISIONER,
  LOCAL_VOLUME_FINALIZER,
  localRefusalOf,
  localVolumeFor,
  Nodes,
  type PersistentVolume,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  PersistentVolumes,
  PROVISIONING_NODE_FIELD,
  provisionedVolumeName,
  requestedSizeOf,
  StorageClasses,
  storageClassNameOf,
} from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import { persist } from "../node/persist";
import type { ProvisionApi, ProvisionHost } from "../pods/provisions";
import { claimUses } from "../volumes/claim-uses";
import { type Storage, storageOf } from "../volumes/storage";
import { type Disks, disksFor } from "./disks";
import { plan } from "./plan";

type Api = ControllerContext & Pick<ProvisionApi, "node">;

const UNMOUNT_WAIT_MS = 500;
const FAILURES = {
  provision: "ProvisioningFailed",
  expand: "VolumeResizeFailed",
  delete: "VolumeFailedDelete",
};

const volumeNameOf = (claim: PersistentVolumeClaim) => claim.spec.volumeName ?? provisionedVolumeName(claim);
const warning = (reason: string, message: string): EventNote => ({ type: "Warning", reason, message });

/** Makes, expands and deletes this node's volumes, as an external provisioner would. Resolves after the signal. */
export async function runProvisioner(host: ProvisionHost, api: Api): Promise<void> {
  const scope = { fieldSelector: `${PROVISIONING_NODE_FIELD}=${api.node.name}` };
  try {
    await persist(api.node.name, api, () => api.client.list(PersistentVolumes, scope));
  } catch (error) {
    // A stock API server has no such field, and lets no node make a volume.
    if (error instanceof UserError)
      api.logger.info({ error: error.message }, "this node provisions no volumes");
    return;
  }
  const claims = api.watchSet.watch(PersistentVolumeClaims, scope);
  const volumes = api.watchSet.watch(PersistentVolumes, scope);
  await Promise.all([claims.synced, volumes.synced]);
  if (api.signal.aborted) return;
  await new Provisioner(api, disksFor(host.directory, host.runtime), storageOf(host), volumes, claims)
    .stopped;
}

class Provisioner {
  readonly stopped: Promise<void>;
  private readonly queue: WorkQueue;

  constructor(
    private readonly api: Api,
    private readonly disks: Disks,
    private readonly storage: Storage,
    private readonly volumes: SharedWatch<PersistentVolume>,
    private readonly claims: SharedWatch<PersistentVolumeClaim>,
  ) {
    const work = (name: string) => this.reconcile(name);
    this.queue = workQueueFor({ name: "provisioner", concurrency: 4, work }, api);
    this.stopped = this.queue.stopped;
    volumes.subscribe(({ object }) => this.queue.add(object.metadata.name));
    claims.subscribe(({ object }) => {
      for (const name of [volumeNameOf(object), provisionedVolumeName(object)]) this.queue.add(name);
    });
    for (const name of disks.names()) this.queue.add(name);
  }

  private async reconcile(name: string): Promise<void> {
    const volume = this.volumes.cache.get(name);
    if (volume && volume.status.phase !== "Pending") await this.disks.handOver(name);
    const task = plan(volume, this.claims.cache.index(volumeNameOf)(name));
    if (task?.op === "abandon") return this.disks.abandon(name);
    if (task?.op === "let-go") return this.dropFinalizer(name, task.volume.metadata.resourceVersion);
    try {
      if (task?.op === "provision") await this.provision(name, task.claim);
      if (task?.op === "expand") await this.expand(task.volume, task.claim);
      if (task?.op === "delete") await this.delete(task.volume);
    } catch (error) {
      if (task && !isConflict(error)) this.tell(task, warning(FAILURES[task.op], (error as Error).message));
      throw error;
    }
  }

  private async provision(name: string, claim: PersistentVolumeClaim): Promise<void> {
    const { client, node } = this.api;
    const [storageClass, { metadata }] = await Promise.all([
      client.get(StorageClasses, { name: storageClassNameOf(claim) }),
      client.get(Nodes, node),
    ]);
    if (storageClass.provisioner !== LOCAL_PROVISIONER) return;
    const refusal = localRefusalOf(claim, storageClass);
    if (refusal) {
      this.tell({ claim }, warning(FAILURES.provision, refusal));
      return;
    }
    const hostname = metadata.labels?.[HOSTNAME_LABEL];
    if (!hostname) throw new Error(`the node "${node.name}" lacks the label ${HOSTNAME_LABEL}`);

    const size = requestedSizeOf(claim);
    const path = await this.disks.make(name, size.units);
    const draft = localVolumeFor(claim, storageClass, { node: node.name, hostname, path });
    await this.volumes.shows(await client.create(PersistentVolumes, draft));
    this.tell(
      { claim },
      { type: "Normal", reason: "ProvisioningSucceeded", message: `made the volume ${name}` },
    );
    const caveat = `The volume is a directory on ${node.name}, so its size of ${String(size)} is not enforced`;
    if (this.disks.ignoresSize) this.tell({ claim }, warning("NotEnforced", caveat));
  }

  private async expand({ metadata }: PersistentVolume, claim: PersistentVolumeClaim): Promise<void> {
    const storage = requestedSizeOf(claim);
    await this.disks.resize(metadata.name, storage.units);
    const patch = {
      metadata: { resourceVersion: metadata.resourceVersion },
      spec: { capacity: { storage } },
    };
    await this.api.client.patch(PersistentVolumes, metadata, patch);
    const message = `the volume has grown to ${String(storage)}`;
    this.tell({ claim }, { type: "Normal", reason: "VolumeResizeSuccessful", message });
  }

  private async delete(volume: PersistentVolume): Promise<void> {
    const { name, resourceVersion, deletionTimestamp } = volume.metadata;
    const path = volume.spec.local?.path ?? "";
    if (this.disks.isForeign(name, path)) {
      this.tell({ volume }, warning(FAILURES.delete, `this node did not make ${path}, so the data stays`));
      if (deletionTimestamp) await this.dropFinalizer(name, resourceVersion);
      return;
    }
    // A pod that was deleted by force may still be running in it.
    if (claimUses(this.storage).some((use) => `${use.path}/`.startsWith(`${path}/`))) {
      this.queue.addAfter(name, UNMOUNT_WAIT_MS);
      return;
    }
    // This succeeds only while the policy is what was read, and no claim can take the volume after it.
    const marking = this.api.client.delete(PersistentVolumes, volume.metadata, {
      preconditions: { resourceVersion },
    });
    if (!(await marking.catch(ignoreNotFound))) return;
    await this.disks.destroy(name);
    await this.dropFinalizer(name);
  }

  private async dropFinalizer(name: string, resourceVersion?: string): Promise<void> {
    const metadata = { resourceVersion, "$deleteFromPrimitiveList/finalizers": [LOCAL_VOLUME_FINALIZER] };
    await this.api.client
      .patch(PersistentVolumes, { name }, { metadata }, { type: "strategic" })
      .catch(ignoreNotFound);
  }

  private tell(
    about: { claim: PersistentVolumeClaim } | { volume: PersistentVolume },
    note: EventNote,
  ): void {
    if ("claim" in about) this.api.events.record(PersistentVolumeClaims, about.claim, note);
    else this.api.events.record(PersistentVolumes, about.volume, note);
  }
}
