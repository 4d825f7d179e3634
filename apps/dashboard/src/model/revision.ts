import { type ControllerRevision, controllerOf, type Pod, type ReplicaSet } from "@reddwarf/core";
import { imagesOf } from "./workload";

/** A Deployment keeps its revisions as ReplicaSets. StatefulSets and DaemonSets have ControllerRevisions. */
export type RevisionObject = ReplicaSet | ControllerRevision;

export interface Revision {
  readonly number: number;
  readonly images: string;
  readonly since: string;
  readonly pods: readonly Pod[];
}

export function revisionOf(object: RevisionObject, pods: readonly Pod[]): Revision {
  const { name, uid, annotations, creationTimestamp } = object.metadata;
  const [number, holder] =
    "revision" in object
      ? [object.revision, object.data as Partial<ReplicaSet> | undefined]
      : [Number(annotations?.["deployment.kubernetes.io/revision"] ?? 0), object];
  // The label holds a ControllerRevision's whole name, or for a DaemonSet the end of it.
  const isOwn = (pod: Pod) =>
    controllerOf(pod)?.uid === uid ||
    `-${name}`.endsWith(`-${pod.metadata.labels?.["controller-revision-hash"] ?? ""}`);
  return {
    number,
    images: imagesOf(holder?.spec?.template.spec),
    since: creationTimestamp,
    pods: pods.filter(isOwn),
  };
}
