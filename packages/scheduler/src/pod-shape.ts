import {
  allContainers,
  brandOfPod,
  claimNamesOf,
  controllerOf,
  DEFAULT_SCHEDULER_NAME,
  type HostPort,
  hostPortsOf,
  type Labels,
  type NodeAffinity,
  type Pod,
  podRequests,
  type PodSpec,
  type Toleration,
  type TopologySpreadConstraint,
} from "@reddwarf/core";
import { type AffinityTerm, affinityTermsOf } from "./affinity-terms";
import { Recent } from "./recent";

/** What a pod takes from its node. */
export interface Footprint {
  /** CPU in millicores, the rest in whole units. The pod's own place counts as one of `pods`. */
  readonly requests: readonly (readonly [resource: string, amount: number])[];
  readonly hostPorts: readonly HostPort[];
}

/** What selectors know a pod by. */
export interface Labelled {
  readonly namespace: string;
  readonly labels: Labels | undefined;
}

/** All that a pod means to other pods. */
export interface Presence extends Footprint, Labelled {
  readonly priority: number;
  readonly terms: readonly AffinityTerm[];
  /** The names of its PersistentVolumeClaims. */
  readonly claims: readonly string[];
}

/** What a pod asks of a node, whatever the rest of the cluster is like. */
export interface NodeNeeds extends Footprint {
  readonly brand: string;
  readonly nodeSelector?: Labels;
  readonly nodeAffinity?: NodeAffinity;
  readonly tolerations: readonly Toleration[];
}

/**
 * All that decides where a pod may go, as plain JSON. Plugins see this and never the pod, so pods of the
 * same shape can safely share their results.
 */
export interface PodShape extends Presence, NodeNeeds {
  readonly schedulerName: string;
  readonly mayPreempt: boolean;
  readonly spread: readonly TopologySpreadConstraint[];
  readonly images: readonly string[];
  /** `KIND/NAME` of its controller. */
  readonly workload?: string;
  /** Those of its claims that come from ephemeral volumes, and the pod that must own them. */
  readonly ephemeral?: { readonly claims: readonly string[]; readonly ownerUid: string };
}

const NONE: readonly never[] = [];

export function presenceOf(pod: Pod): Presence {
  const { metadata, spec } = pod;
  const claims = spec.volumes ? claimNamesOf(pod) : NONE;
  return {
    requests: requestsOf(spec),
    hostPorts: hostPortsOf(spec),
    namespace: metadata.namespace ?? "",
    labels: metadata.labels,
    priority: spec.priority ?? 0,
    terms: affinityTermsOf(pod),
    claims: claims.length > 0 ? [...new Set(claims)] : NONE,
  };
}

export function shapeOf(pod: Pod, defaultBrand: string): PodShape {
  const { spec } = pod;
  const { requests, hostPorts, namespace, labels, priority, terms, claims } = presenceOf(pod);
  const controller = controllerOf(pod);
  return {
    requests,
    hostPorts,
    namespace,
    labels,
    priority,
    terms,
    claims,
    brand: brandOfPod(pod, defaultBrand),
    nodeSelector: spec.nodeSelector,
    nodeAffinity: spec.affinity?.nodeAffinity,
    tolerations: spec.tolerations ?? NONE,
    schedulerName: spec.schedulerName ?? DEFAULT_SCHEDULER_NAME,
    mayPreempt: spec.preemptionPolicy !== "Never",
    spread: spec.topologySpreadConstraints ?? NONE,
    images: allContainers(spec).map(({ image = "" }) => image),
    workload: controller && `${controller.kind}/${controller.name}`,
    ephemeral: ephemeralOf(pod),
  };
}

export function nodeNeedsOf(shape: PodShape): NodeNeeds {
  const { requests, hostPorts, brand, nodeSelector, nodeAffinity, tolerations } = shape;
  return { requests, hostPorts, brand, nodeSelector, nodeAffinity, tolerations };
}

const recentRequests = new Recent<Footprint["requests"]>(1024);

/** Pods that ask for the same share the result, which saves both the parsing and the memory. */
function requestsOf(spec: PodSpec): Footprint["requests"] {
  const asked = [
    spec.containers.map(({ resources }) => resources?.requests),
    spec.initContainers?.map(({ resources, restartPolicy }) => [resources?.requests, restartPolicy]),
    spec.resources?.requests,
    spec.overhead,
  ];
  return recentRequests.obtain(JSON.stringify(asked), () => [
    ["pods", 1],
    ...[...podRequests(spec).amounts].filter(([, amount]) => amount > 0),
  ]);
}

function ephemeralOf(pod: Pod): PodShape["ephemeral"] {
  const volumes = pod.spec.volumes?.filter((volume) => volume.ephemeral);
  if (!volumes?.length) return undefined;
  return { claims: claimNamesOf({ ...pod, spec: { ...pod.spec, volumes } }), ownerUid: pod.metadata.uid };
}
