import { existsSync } from "node:fs";
import type { Client } from "@reddwarf/client";
import {
  allContainers,
  controllerOf,
  isClaimBound,
  isReservedFor,
  matchesNodeTerm,
  Nodes,
  type PersistentVolume,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  PersistentVolumes,
  type Pod,
  type Volume,
} from "@reddwarf/core";
import { type ClaimUse, claimUses, readClaimUse, writeClaimUse } from "./claim-uses";
import { applyFsGroup } from "./fs-group";
import { ensureHostPath } from "./host-path";
import type { HostVolume, VolumeHost } from "./volume-types";

/** The other field of a volume's spec is its source. */
const COMMON_FIELD =
  /^(capacity|accessModes|claimRef|mountOptions|nodeAffinity|volumeMode|.*Policy|.*ClassName)$/;

/** A volume of a pod that is a PersistentVolumeClaim. It has a path once it is located. */
export class ClaimedVolume implements HostVolume {
  readonly name: string;
  readonly readOnly: boolean;
  readonly isShared = true;
  private use: ClaimUse | undefined;

  constructor(
    private readonly volume: Volume,
    private readonly pod: Pod,
    private readonly host: VolumeHost,
  ) {
    this.name = volume.name;
    this.readOnly = volume.persistentVolumeClaim?.readOnly === true;
  }

  get path(): string {
    return this.use?.path ?? "";
  }

  readonly locate = async (client: Client): Promise<void> => {
    const { storage, node } = this.host;
    const { uid: podUid, name: podName } = this.pod.metadata;
    if ((this.use ??= readClaimUse(storage, podUid, this.name))) return;
    const claim = await this.readClaim(client);
    const volume = await client.get(PersistentVolumes, { name: claim.spec.volumeName ?? "" });
    const devices = allContainers(this.pod.spec).flatMap(({ volumeDevices = [] }) => volumeDevices);
    if (devices.some(({ name }) => name === this.name)) throw new Error("this node gives no volumeDevices");
    const source = sourceOf(volume, claim);
    const terms = volume.spec.nodeAffinity?.required?.nodeSelectorTerms;
    const here = terms && (await client.get(Nodes, node)).metadata;
    if (here && !terms.some((term) => matchesNodeTerm(term, here)))
      throw new Error(`the volume "${volume.metadata.name}" is on another node, by its nodeAffinity`);

    // Nothing is awaited between this look and the record, so of two pods one comes first.
    const { uid: claimUid, name } = claim.metadata;
    const rival =
      claim.spec.accessModes?.includes("ReadWriteOncePod") &&
      claimUses(storage).find((other) => other.claimUid === claimUid && other.podUid !== podUid);
    if (rival)
      throw new Error(`the claim "${name}" is ReadWriteOncePod, and the pod ${rival.podName} has it`);
    this.record({ podUid, podName, claimUid, ...source });
  };

  readonly setUp = async (): Promise<void> => {
    const { use, path } = this;
    if (use?.hostPathType !== undefined) {
      ensureHostPath({ path, type: use.hostPathType });
      return;
    }
    // Making it would pass an empty volume off as the one that held the data.
    if (!use || !existsSync(`${path}/.`))
      throw new Error(`the directory ${path} does not exist on this node`);
    const { fsGroup, fsGroupChangePolicy } = this.pod.spec.securityContext ?? {};
    if (fsGroup === undefined || this.readOnly || use.isRegrouped || !this.host.features.has("users")) return;
    await applyFsGroup(path, fsGroup, fsGroupChangePolicy);
    this.record({ ...use, isRegrouped: true });
  };

  private async readClaim(client: Client): Promise<PersistentVolumeClaim> {
    const { namespace, name: podName, uid } = this.pod.metadata;
    const name = this.volume.persistentVolumeClaim?.claimName ?? `${podName}-${this.name}`;
    const claim = await client.get(PersistentVolumeClaims, { namespace, name });
    if (this.volume.ephemeral && controllerOf(claim)?.uid !== uid)
      throw new Error(`the claim "${name}" was not made for this pod`);
    if (claim.status.phase === "Lost") throw new Error(`the claim "${name}" has lost its volume`);
    if (!isClaimBound(claim)) throw new Error(`the claim "${name}" is not bound`);
    return claim;
  }

  private record(use: ClaimUse): void {
    writeClaimUse(this.host.storage, this.name, use);
    this.use = use;
  }
}

function sourceOf(
  volume: PersistentVolume,
  claim: PersistentVolumeClaim,
): Pick<ClaimUse, "path" | "hostPathType"> {
  const { local, hostPath, claimRef, volumeMode, mountOptions } = volume.spec;
  const refusal = (why: string) => new Error(`the volume "${volume.metadata.name}" ${why}`);
  // A claim's author can write any volumeName. Only the volume's side shows that it is theirs.
  if (!claimRef?.uid || !isReservedFor(volume, claim)) throw refusal("is not bound to this claim");
  if (volumeMode === "Block") throw refusal("is a block device, and this node mounts only directories");
  if (!local && !hostPath) {
    const type = Object.keys(volume.spec).find((key) => !COMMON_FIELD.test(key));
    throw refusal(
      `is of the type ${type ?? "unknown"}, and this node mounts only local and hostPath volumes`,
    );
  }
  if (mountOptions?.length) throw refusal("has mountOptions, which this node can't apply");
  return hostPath ? { path: hostPath.path, hostPathType: hostPath.type ?? "" } : { path: local?.path ?? "" };
}
