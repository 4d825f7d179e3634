// From the objects in a file to the pods that they would become.
import { SchedulingClasses } from "@reddwarf/client";
import { ephemeralClaimsOf, type Preview, PREVIEWS } from "@reddwarf/controller/preview";
import {
  type ApiObject,
  controllerOf,
  DaemonSets,
  type Draft,
  isDefaultStorageClass,
  keyOf,
  Namespaces,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  PersistentVolumes,
  type Pod,
  Pods,
  requirementsOf,
  StatusError,
} from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import { addNewClaim, type ClusterView, type Workload } from "@reddwarf/scheduler/why";
import type { Cluster } from "../client-commands/cluster";
import { Admission, asNew } from "./admission";
import { makesPods, type Manifest } from "./manifests";

/** Puts the file's claims, volumes and the like in the view, and takes out the pods that the file would replace. */
export async function workloadsOf(
  manifests: readonly Manifest[],
  { client, namespace }: Cluster,
  view: ClusterView,
): Promise<Workload[]> {
  const placed = manifests.map((manifest) => {
    const { resource, object } = manifest;
    const metadata = {
      ...object.metadata,
      namespace: resource.namespaced ? object.metadata.namespace || namespace : undefined,
    };
    return { ...manifest, object: asNew({ ...object, metadata }) };
  });
  for (const { resource, object } of placed) if (resource === SchedulingClasses) await view.addClass(object);
  const assumptions = addSurroundings(placed, view);
  const admission = new Admission(client, placed);
  // Of two that have one name, the later is what applying the file leaves.
  const unique = new Map(
    placed.filter(makesPods).map((each) => [`${each.resource.kind} ${keyOf(each.object.metadata)}`, each]),
  );
  return Promise.all(
    [...unique.values()].map((manifest) =>
      workloadOf(manifest, admission, view, assumptions).catch((error: unknown) => {
        const isInvalid = error instanceof StatusError && error.code !== 401;
        throw isInvalid ? new UserError(`${manifest.label}: ${error.message}`) : error;
      }),
    ),
  );
}

/** Returns what had to be assumed, by claim. */
function addSurroundings(manifests: readonly Manifest[], view: ClusterView): Map<string, string | undefined> {
  const { storage } = view.snapshot;
  const claims: PersistentVolumeClaim[] = [];
  for (const { resource, object } of manifests.filter((manifest) => !makesPods(manifest))) {
    const { metadata } = object;
    if (resource === PersistentVolumeClaims) {
      claims.push(object as PersistentVolumeClaim);
    } else if (resource === PersistentVolumes) {
      if (!storage.volumes.has(metadata.name))
        view.add(resource, { ...object, status: { phase: "Available" } } as ApiObject);
    } else if (resource === Namespaces) {
      const labels = {
        ...view.snapshot.namespaces.get(metadata.name),
        ...metadata.labels,
        "kubernetes.io/metadata.name": metadata.name,
      };
      view.add(resource, { metadata: { ...metadata, labels } });
    } else {
      view.add(resource, object);
    }
  }
  return new Map(claims.map((claim) => [keyOf(claim.metadata), addNewClaim(storage, newClaim(claim, view))]));
}

async function workloadOf(
  { resource, object }: Manifest,
  admission: Admission,
  view: ClusterView,
  claimAssumptions: ReadonlyMap<string, string | undefined>,
): Promise<Workload> {
  const previewOf = PREVIEWS.get(resource);
  const owner = previewOf && (await admission.of(resource, object));
  const preview = owner ? previewOf(owner.object) : podPreview(object as Pod);
  const template = await admission.ofPod(preview.sample);
  const { count, at } = preview.podsLike(
    template.object,
    [...view.nodes.values()],
    view.settings.defaultBrand,
  );
  const replaced = replacedBy(resource === Pods ? undefined : resource.kind, object, view);
  for (const pod of replaced) view.forget(pod);

  const { name, namespace } = object.metadata;
  const refusal = owner?.refusal ?? template.refusal;
  const claimNames =
    template.object.spec.volumes?.flatMap((each) => each.persistentVolumeClaim?.claimName ?? []) ?? [];
  return {
    kind: resource.kind,
    namespace,
    name,
    replicas: count,
    isOnePerNode: resource === DaemonSets,
    selector: preview.selector && requirementsOf(preview.selector),
    holds: refusal
      ? [{ kind: "Admission", blocks: true, message: `The API would refuse it: ${refusal}` }]
      : [],
    assumptions: [
      template.unasked && `It has had no admission, since a dry run failed: ${template.unasked}`,
      replaced.length > 0 && `It takes the place of ${replaced.length} pod(s) that it has now.`,
      preview.isSuspended && "It is suspended: this is what happens once it is resumed.",
      ...claimNames.map((claim) => claimAssumptions.get(keyOf({ namespace, name: claim }))),
    ].filter((text) => typeof text === "string"),
    replicaAt(index) {
      const draft = at(index);
      const podName = draft.metadata.name ?? `${name}-${index + 1}`;
      const pod = asNew({ ...draft, metadata: { ...draft.metadata, name: podName } }) as Pod;
      // It is the same pod each time that it is tried, and so still owns its ephemeral claims.
      pod.metadata.uid = `${object.metadata.uid}-${index}`;
      const claims = [...(preview.claimsOf?.(podName) ?? []), ...ephemeralClaimsOf(pod)];
      return { pod, claims: claims.map((claim) => newClaim(claim, view)) };
    },
  };
}

function podPreview(pod: Pod): Preview {
  return {
    sample: pod,
    podsLike: ({ metadata, spec }) => ({
      count: 1,
      at: () => ({ metadata: { ...pod.metadata, ...metadata }, spec }),
    }),
  };
}

/** The pods of an earlier version of the workload, or without a `kind` the pod of the same name. */
function replacedBy(kind: string | undefined, { metadata }: ApiObject, { pods }: ClusterView): Pod[] {
  return pods.filter((pod) => {
    if (pod.metadata.namespace !== metadata.namespace) return false;
    if (!kind) return pod.metadata.name === metadata.name;
    const controller = controllerOf(pod);
    const hash = pod.metadata.labels?.["pod-template-hash"] ?? "";
    const expected =
      kind === "Deployment" ? `ReplicaSet/${metadata.name}-${hash}` : `${kind}/${metadata.name}`;
    return controller && `${controller.kind}/${controller.name}` === expected;
  });
}

/** One that names no class gets the newest default, which may be in the file. */
function newClaim(draft: Draft<PersistentVolumeClaim>, { snapshot }: ClusterView): PersistentVolumeClaim {
  const [standard] = [...snapshot.storage.classes.values()]
    .filter(isDefaultStorageClass)
    .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp));
  const spec = { ...draft.spec, storageClassName: draft.spec?.storageClassName ?? standard?.metadata.name };
  return asNew({ ...draft, spec, status: {} });
}
