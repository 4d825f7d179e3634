import {
  bestVolumeFor,
  BIND_COMPLETED_ANNOTATION,
  keyOf,
  NO_PROVISIONER,
  type PersistentVolume,
  type PersistentVolumeClaim,
  storageClassNameOf,
  waitsForConsumer,
} from "@reddwarf/core";
import type { Storage } from "../snapshot/storage";
import { patched } from "./cluster-view";

/**
 * Adds a claim that is not made yet, as it will be once the volume controller has seen it. One of its name that
 * exists is kept. Returns what had to be assumed.
 */
export function addNewClaim(storage: Storage, claim: PersistentVolumeClaim): string | undefined {
  const { namespace, name, uid } = claim.metadata;
  const key = keyOf(claim.metadata);
  if (storage.claims.has(key)) return undefined;
  storage.claims.set(key, claim);
  const { volumeName } = claim.spec;
  const storageClass = storage.classes.get(storageClassNameOf(claim));
  if (!volumeName && waitsForConsumer(storageClass)) return undefined;

  const bindTo = (volume: PersistentVolume) => {
    const annotations = { [BIND_COMPLETED_ANNOTATION]: "yes" };
    storage.volumes.set(
      volume.metadata.name,
      patched(volume, { spec: { claimRef: { namespace, name, uid } } }),
    );
    storage.claims.set(
      key,
      patched(claim, { metadata: { annotations }, spec: { volumeName: volume.metadata.name } }),
    );
  };
  const free = [...storage.volumes.values()].filter(
    (volume) => (!volumeName || volume.metadata.name === volumeName) && !storage.isChosen(volume),
  );
  const existing = bestVolumeFor(claim, free);
  if (existing) bindTo(existing);
  if (existing || volumeName || !storageClass || storageClass.provisioner === NO_PROVISIONER)
    return undefined;
  bindTo({ metadata: { ...claim.metadata, name: `pvc-${uid}`, labels: {} }, spec: {}, status: {} });
  return `The class ${storageClass.metadata.name} provisions at once: its volumes are taken to be within reach of every node.`;
}
