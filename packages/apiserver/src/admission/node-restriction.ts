import { getOwn, jsonEqual, Leases, type Node, Nodes, type Pod, Pods } from "@reddwarf/core";
import { nodeNameOf } from "../auth/user";
import { forbidden } from "../rest/errors";
import type { AdmissionPlugin, Attempt } from "./admission";

/** Administrators steer pods by labels under these domains, so a node must not be able to claim them. */
const RESERVED_LABEL = /^([^/]*\.)?(kubernetes|k8s)\.io\//;
const SELF_DESCRIBING_LABELS = [
  /^([^/]*\.)?(kubelet|node)\.kubernetes\.io\//,
  /^kubernetes\.io\/(hostname|os|arch)$/,
  /^beta\.kubernetes\.io\/(os|arch|instance-type)$/,
  /^(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region)$/,
];

/** A node changes only itself, its Lease and its pods, and not in ways that would draw others' pods to it. */
export const nodeRestriction: AdmissionPlugin = {
  validate(attempt) {
    const node = nodeNameOf(attempt.options.user);
    const trespass = node && trespassIn(attempt, node);
    if (trespass)
      throw forbidden(attempt.resource, attempt.object.metadata.name, `node "${node}" ${trespass}`);
  },
};

function trespassIn({ resource, object, old }: Attempt, node: string): string | undefined {
  if (resource === Pods) return trespassOnPod(object as Pod, old as Pod | undefined, node);
  if (resource !== Nodes && resource !== Leases) return undefined;
  if (object.metadata.name !== node) return `can change only the ${resource.kind} of its own name`;
  return resource === Nodes ? trespassOnNode(object as Node, old as Node | undefined) : undefined;
}

function trespassOnPod({ metadata }: Pod, old: Pod | undefined, node: string): string | undefined {
  if (!old) return "cannot create pods";
  if (old.spec.nodeName !== node) return "can change only the pods that are bound to it";
  // With these it could put its pod behind any Service, or into any controller's count.
  const changed = (["labels", "ownerReferences"] as const).find(
    (key) => !jsonEqual(metadata[key], old.metadata[key]),
  );
  return changed && `cannot change a pod's ${changed}`;
}

function trespassOnNode({ metadata, spec }: Node, old: Node | undefined): string | undefined {
  const [labels, oldLabels] = [metadata.labels, old?.metadata.labels];
  const refused = Object.keys({ ...labels, ...oldLabels }).filter(
    (key) => getOwn(labels, key) !== getOwn(oldLabels, key) && isReserved(key),
  );
  if (refused.length > 0)
    return `cannot set these labels, which are for administrators: ${refused.join(", ")}`;
  if (!old) return undefined;
  if (!jsonEqual(spec.taints, old.spec.taints)) return "cannot change its taints once it has registered";
  // An owner that doesn't exist would get the node deleted, to register again without its taints.
  return jsonEqual(metadata.ownerReferences, old.metadata.ownerReferences)
    ? undefined
    : "cannot change its owners";
}

function isReserved(label: string): boolean {
  return RESERVED_LABEL.test(label) && !SELF_DESCRIBING_LABELS.some((pattern) => pattern.test(label));
}
