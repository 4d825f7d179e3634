import {
  bestVolumeFor,
  isDefaultStorageClass,
  isReservedFor,
  LOCAL_PROVISIONER,
  localRefusalOf,
  NO_PROVISIONER,
  type PersistentVolume,
  type PersistentVolumeClaim,
  SELECTED_NODE_ANNOTATION,
  STORAGE_CLASS_ANNOTATION,
  STORAGE_PROVISIONER_ANNOTATION,
  type StorageClass,
  storageClassNameOf,
  volumeMismatch,
  waitsForConsumer,
} from "@reddwarf/core";
import { compare } from "../shared/order";
import { annotated, normal, type Step, warning } from "./step";

/** Older provisioners look for this one. */
const BETA_PROVISIONER_ANNOTATION = "volume.beta.kubernetes.io/storage-provisioner";
const EXAMPLES_MAX = 3;

/** What the cluster has to meet a claim with. */
export interface Supply {
  readonly classes: { get(name: string): StorageClass | undefined; list(): StorageClass[] };
  volume(name: string): PersistentVolume | undefined;
  /** Those whose `claimRef` has the claim's name. */
  reservedFor(claim: PersistentVolumeClaim): PersistentVolume[];
  unreserved(): PersistentVolume[];
  hasNode(name: string): boolean;
  /** Where the unfinished pods that use the claim are, of those that have a node. */
  nodesUsing(claim: PersistentVolumeClaim): string[];
}

/** For a claim that no volume serves: asks for one, or says why none will come. */
export function planProvisioning(claim: PersistentVolumeClaim, supply: Supply): Step {
  const name = storageClassNameOf(claim);
  if (!name) return planWithoutClass(claim, supply);
  const storageClass = supply.classes.get(name);
  const fail = (why: string) => ({ note: warning("ProvisioningFailed", why + nearMisses(claim, supply)) });
  if (!storageClass) return fail(`storageclass.storage.k8s.io "${name}" not found`);

  const { provisioner } = storageClass;
  const { annotations = {} } = claim.metadata;
  const node = annotations[SELECTED_NODE_ANNOTATION];
  const refusal = provisioner === LOCAL_PROVISIONER && localRefusalOf(claim, storageClass);
  if (refusal) return fail(refusal);
  if (waitsForConsumer(storageClass) && !node) return planUnplaced(claim, storageClass, supply);
  if (provisioner === NO_PROVISIONER) return fail(`no volume fits, and the class "${name}" provisions none`);
  if (provisioner === LOCAL_PROVISIONER && node && !supply.hasNode(node)) {
    // The scheduler then picks another.
    const write = { claim: annotated(claim, { [SELECTED_NODE_ANNOTATION]: undefined }) };
    return { write, ...fail(`the selected node "${node}" no longer exists`) };
  }
  if (annotations[STORAGE_PROVISIONER_ANNOTATION] === provisioner) return {};
  const marks = { [STORAGE_PROVISIONER_ANNOTATION]: provisioner, [BETA_PROVISIONER_ANNOTATION]: provisioner };
  return {
    write: { claim: annotated(claim, marks) },
    note: normal("ExternalProvisioning", `waiting for the provisioner ${provisioner} to make a volume`),
  };
}

/** The scheduler selects the node, but never sees a pod that has one: by hand, or since before its claim had a class. */
function planUnplaced(claim: PersistentVolumeClaim, { provisioner }: StorageClass, supply: Supply): Step {
  const wait = (why: string) => ({ note: normal("WaitForFirstConsumer", why) });
  const node = supply.nodesUsing(claim).find((name) => supply.hasNode(name));
  if (!node) return wait("waiting for first consumer to be created before binding");
  // A free volume may hold the data that the pod is meant to find.
  if (provisioner === LOCAL_PROVISIONER && !bestVolumeFor(claim, supply.unreserved()))
    return { write: { claim: annotated(claim, { [SELECTED_NODE_ANNOTATION]: node }) } };
  return wait(
    `its pod is already on the node "${node}", but only one that is being scheduled gets it a volume`,
  );
}

function planWithoutClass(claim: PersistentVolumeClaim, supply: Supply): Step {
  const { metadata, spec } = claim;
  // An empty name asks for no class.
  const isOpen = (spec.storageClassName ?? metadata.annotations?.[STORAGE_CLASS_ANNOTATION]) === undefined;
  const [newest] = supply.classes
    .list()
    .filter(isDefaultStorageClass)
    .map((storageClass) => storageClass.metadata)
    .sort((a, b) => compare(b.creationTimestamp, a.creationTimestamp) || compare(a.name, b.name));
  if (isOpen && newest)
    return { write: { claim: { ...claim, spec: { ...spec, storageClassName: newest.name } } } };
  const message = "no persistent volumes available for this claim and no storage class is set";
  return { note: normal("FailedBinding", message + nearMisses(claim, supply)) };
}

/** What is wrong with the volumes that the claim's author may have meant. */
function nearMisses(claim: PersistentVolumeClaim, supply: Supply): string {
  const reserved = supply.reservedFor(claim).filter((volume) => isReservedFor(volume, claim));
  const free = supply
    .unreserved()
    .filter((volume) => storageClassNameOf(volume) === storageClassNameOf(claim));
  return [...reserved, ...free]
    .map((volume) => ({ name: volume.metadata.name, mismatch: volumeMismatch(volume, claim) }))
    .flatMap(({ name, mismatch }) => (mismatch ? `; the volume "${name}" ${mismatch}` : []))
    .slice(0, EXAMPLES_MAX)
    .join("");
}
