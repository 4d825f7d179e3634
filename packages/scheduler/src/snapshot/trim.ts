// The scheduler caches every pod and node of the cluster, so it keeps only the parts that it reads.
import type { Affinity, Container, Node, Pod, StoredMeta, Volume } from "@reddwarf/core";
import { classAnnotationOf } from "../classes/classes";
import { Recent } from "../recent";

/** A finished pod holds nothing, so to the scheduler it is as good as deleted. */
export const UNFINISHED_PODS = { fieldSelector: "status.phase!=Succeeded,status.phase!=Failed" };

export function trimNode({ metadata, spec, status }: Node): Node {
  return {
    metadata: { ...identityOf(metadata), labels: metadata.labels },
    spec: { taints: spec.taints, unschedulable: spec.unschedulable },
    status: { allocatable: status.allocatable, images: status.images },
  };
}

/** Once a pod is bound, all that matters is what it means to other pods. */
export function trimPod(pod: Pod): Pod {
  const { nodeName, containers, initContainers, resources, overhead, priority, affinity, volumes } = pod.spec;
  if (!nodeName) return { ...pod, metadata: { ...pod.metadata, managedFields: undefined } };
  const { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp, labels } =
    pod.metadata;
  const annotations = classAnnotationOf(pod.metadata);
  return {
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      creationTimestamp,
      deletionTimestamp,
      labels,
      annotations,
    },
    spec: {
      nodeName,
      containers: containers.map(trimContainer),
      initContainers: initContainers?.map(trimContainer),
      resources,
      overhead,
      priority,
      affinity: affinity && trimAffinity(affinity),
      volumes: volumes?.some(isClaimed) ? volumes.filter(isClaimed) : undefined,
    },
    status: NO_STATUS,
  };
}

const NO_STATUS = {};
const affinities = new Recent<Affinity>(1024);

function trimAffinity({ podAffinity, podAntiAffinity }: Affinity): Affinity {
  const affinity = { podAffinity, podAntiAffinity };
  return affinities.obtain(JSON.stringify(affinity), () => affinity);
}

function isClaimed({ persistentVolumeClaim, ephemeral }: Volume): boolean {
  return Boolean(persistentVolumeClaim ?? ephemeral);
}

function trimContainer({ name, resources, ports, restartPolicy }: Container): Container {
  const hasHostPort = ports?.some((port) => port.hostPort);
  return {
    name,
    resources: { requests: resources?.requests },
    ports: hasHostPort ? ports : undefined,
    restartPolicy,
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
