import {
  allContainers,
  brandOfPod,
  claimNamesOf,
  type Container,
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
import { classAnnotationOf } from "./classes/annotation";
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
  /** Only the one that names its class. */
  readonly annotations: Readonly<Record<string, string>> | undefined;
  /** What it is without its class's terms, if those were added once it was bound. */
  readonly own?: Presence;
}

/** What a pod asks of a node, whatever the rest of the cluster is like. */
export interface NodeNeeds extends Footprint {
  readonly brand: string;
  readonly nodeSelector?: Labels;
  readonly nodeAffinity?: NodeAffinity;
  readonly tolerations: readonly Toleration[];
}

/**
 * All that decides where a pod may go. Plugins see this and never the pod, so pods of the
 * same shape can safely share their results.
 */
export interface PodShape extends Presence, NodeNeeds {
  /** The same for equal shapes. */
  readonly key: string;
  readonly presence: Presence;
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

const RECENT_MAX = 1024;
const presences = new Recent<Presence>(RECENT_MAX);
const shapes = new Recent<PodShape>(RECENT_MAX);

/** The pods of one template get the same object, which saves both the work and the memory. */
export function presenceOf(pod: Pod): Presence {
  return presences.obtain(JSON.stringify(presenceFactsOf(pod)), () => {
    const { metadata, spec } = pod;
    return {
      requests: requestsOf(spec),
      hostPorts: hostPortsOf(spec),
      namespace: metadata.namespace ?? "",
      labels: metadata.labels,
      priority: spec.priority ?? 0,
      terms: affinityTermsOf(pod),
      claims: claimsOf(pod),
      annotations: classAnnotationOf(metadata),
    };
  });
}

/** All that `presenceOf` reads. */
function presenceFactsOf(pod: Pod): unknown[] {
  const { metadata, spec } = pod;
  return [
    metadata.namespace,
    metadata.labels,
    classAnnotationOf(metadata),
    spec.priority,
    spec.affinity?.podAffinity,
    spec.affinity?.podAntiAffinity,
    claimsOf(pod),
    footprintFactsOf(spec),
  ];
}

/** The pods of one template get the same object. */
export function shapeOf(pod: Pod, defaultBrand: string): PodShape {
  const { spec } = pod;
  const controller = controllerOf(pod);
  const wishes = {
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
  const key = JSON.stringify([presenceFactsOf(pod), Object.values(wishes)]);
  return shapes.obtain(key, () => {
    const presence = presenceOf(pod);
    return Object.assign(wishes, presence, { key, presence });
  });
}

export function nodeNeedsOf(shape: PodShape): NodeNeeds {
  const { requests, hostPorts, brand, nodeSelector, nodeAffinity, tolerations } = shape;
  return { requests, hostPorts, brand, nodeSelector, nodeAffinity, tolerations };
}

const recentRequests = new Recent<Footprint["requests"]>(RECENT_MAX);

/** Pods of different templates often ask for the same. */
function requestsOf(spec: PodSpec): Footprint["requests"] {
  return recentRequests.obtain(JSON.stringify(footprintFactsOf(spec)), () => [
    ["pods", 1],
    ...[...podRequests(spec).amounts].filter(([, amount]) => amount > 0),
  ]);
}

function footprintFactsOf({ containers, initContainers, resources, overhead }: PodSpec): unknown[] {
  return [
    containers.map(containerFactsOf),
    initContainers?.map(containerFactsOf),
    resources?.requests,
    overhead,
  ];
}

function containerFactsOf({ resources, ports, restartPolicy }: Container): unknown[] {
  return [resources?.requests, ports?.filter(({ hostPort }) => hostPort), restartPolicy];
}

function claimsOf(pod: Pod): readonly string[] {
  const claims = pod.spec.volumes ? claimNamesOf(pod) : NONE;
  return claims.length > 0 ? [...new Set(claims)] : NONE;
}

function ephemeralOf(pod: Pod): PodShape["ephemeral"] {
  const volumes = pod.spec.volumes?.filter((volume) => volume.ephemeral);
  if (!volumes?.length) return undefined;
  return { claims: claimNamesOf({ ...pod, spec: { ...pod.spec, volumes } }), ownerUid: pod.metadata.uid };
}
