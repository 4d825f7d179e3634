// The scheduler caches every pod and node of the cluster, so it keeps only the parts that it reads.
import type { Container, Node, Pod, StoredMeta } from "@reddwarf/core";

export function trimNode({ metadata, spec, status }: Node): Node {
  return {
    metadata: { ...identityOf(metadata), labels: metadata.labels },
    spec: { taints: spec.taints, unschedulable: spec.unschedulable },
    status: { allocatable: status.allocatable },
  };
}

/** Once a pod is bound, all that matters is what it takes from its node. */
export function trimPod(pod: Pod): Pod {
  const { nodeName, containers, initContainers, resources, overhead } = pod.spec;
  if (!nodeName) return { ...pod, metadata: { ...pod.metadata, managedFields: undefined } };
  return {
    metadata: identityOf(pod.metadata),
    spec: {
      nodeName,
      containers: containers.map(trimContainer),
      initContainers: initContainers?.map(trimContainer),
      resources,
      overhead,
    },
    status: NO_STATUS,
  };
}

const NO_STATUS = {};

function trimContainer({ name, resources, ports, restartPolicy }: Container): Container {
  const hasHostPort = ports?.some((port) => port.hostPort);
  return {
    name,
    resources: { requests: resources?.requests },
    ports: hasHostPort ? ports : undefined,
    restartPolicy,
  };
}

function identityOf({ name, namespace, uid, resourceVersion, creationTimestamp }: StoredMeta): StoredMeta {
  return { name, namespace, uid, resourceVersion, creationTimestamp };
}
