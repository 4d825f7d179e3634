// The scheduler caches every node and workload of the cluster, so it keeps only the parts that it reads.
import type { Node, StoredMeta } from "@reddwarf/core";

/** A finished pod holds nothing, so to the scheduler it is as good as deleted. */
export const UNFINISHED_PODS = { fieldSelector: "status.phase!=Succeeded,status.phase!=Failed" };

export function trimNode({ metadata, spec, status }: Node): Node {
  return {
    metadata: { ...identityOf(metadata), labels: metadata.labels },
    spec: { taints: spec.taints, unschedulable: spec.unschedulable },
    status: { allocatable: status.allocatable, images: status.images },
  };
}

export function identityOf({
  name,
  namespace,
  uid,
  resourceVersion,
  creationTimestamp,
}: StoredMeta): StoredMeta {
  return { name, namespace, uid, resourceVersion, creationTimestamp };
}
