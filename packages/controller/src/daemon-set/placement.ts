// Which nodes a DaemonSet's pods belong on, and how each is tied to its own.
import {
  brandOfPod,
  brandsOfNode,
  type DaemonSet,
  DaemonSets,
  type Draft,
  jsonEqual,
  matchesLabels,
  matchesNodeTerm,
  type Node,
  type Pod,
  type PodSpec,
  requirementsOf,
  type RuntimeClass,
  TAINT_NOT_READY,
  TAINT_UNREACHABLE,
  TAINT_UNSCHEDULABLE,
  tolerates,
  type Toleration,
} from "@reddwarf/core";
import { REVISION_LABEL } from "../controller-revision/plan";
import { CONDITION_TAINTS } from "../node-lifecycle/plan";
import { podFrom } from "../shared/pods";

/** A `tolerated` node gets no new pod, but keeps one that it has. */
export type Fit = "wanted" | "tolerated" | "unwanted";

const NODE_NAME = "metadata.name";
const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

/** Judges a node as the scheduler will judge the pod, once admission has applied its RuntimeClass. */
export function fitFor(
  set: DaemonSet,
  defaultBrand: string,
  runtimeClass?: RuntimeClass,
): (node: Node) => Fit {
  const { metadata = {}, spec } = set.spec.template;
  const { handler, scheduling } = runtimeClass ?? {};
  const brand = handler ?? brandOfPod({ metadata }, defaultBrand);
  const selector = requirementsOf({ matchLabels: { ...spec.nodeSelector, ...scheduling?.nodeSelector } });
  const terms = requiredTermsOf(spec);
  const tolerations = [...tolerationsFor(spec), ...(scheduling?.tolerations ?? [])];
  return ({ metadata: node, spec: { taints = [] } }) => {
    const isSelected =
      (!spec.nodeName || spec.nodeName === node.name) &&
      (brandsOfNode(node.labels)?.includes(brand) ?? true) &&
      matchesLabels(selector, node.labels) &&
      (terms?.some((term) => matchesNodeTerm(term, node)) ?? true);
    const effects = taints
      .filter((taint) => !tolerations.some((toleration) => tolerates(toleration, taint)))
      .map(({ effect }) => effect);
    if (!isSelected || effects.includes("NoExecute")) return "unwanted";
    return effects.includes("NoSchedule") ? "tolerated" : "wanted";
  };
}

/** Whether a change to a node can change its fit, as a heartbeat can't. */
export function changesFit(before: Node, after: Node): boolean {
  return (
    !jsonEqual(before.metadata.labels, after.metadata.labels) ||
    !jsonEqual(before.spec.taints, after.spec.taints)
  );
}

/** It names its node in an affinity, so that the scheduler still checks for room and ports. */
export function podFor(set: DaemonSet, hash: string, nodeName: string): Draft<Pod> {
  const { template } = set.spec;
  const { metadata } = podFrom(template, DaemonSets, set);
  const generation = set.metadata.annotations?.[TEMPLATE_GENERATION];
  const labels = {
    ...metadata.labels,
    [REVISION_LABEL]: hash,
    ...(generation && { "pod-template-generation": generation }),
  };
  const { affinity } = template.spec;
  const nodeAffinity = {
    ...affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [{ matchFields: [{ key: NODE_NAME, operator: "In" as const, values: [nodeName] }] }],
    },
  };
  return {
    metadata: { ...metadata, labels },
    spec: {
      ...template.spec,
      affinity: { ...affinity, nodeAffinity },
      tolerations: tolerationsFor(template.spec),
    },
  };
}

/** The node that a pod is on, or is meant for. */
export function nodeOf({ spec }: Pod): string | undefined {
  if (spec.nodeName) return spec.nodeName;
  const fields = requiredTermsOf(spec)?.flatMap(({ matchFields = [] }) => matchFields);
  return fields?.find(({ key, operator }) => key === NODE_NAME && operator === "In")?.values?.[0];
}

function requiredTermsOf({ affinity }: PodSpec) {
  return affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
}

/** A daemon belongs on its node also while that is cordoned or unwell. These replace the template's own. */
function tolerationsFor({ tolerations = [], hostNetwork }: PodSpec): Toleration[] {
  const { DiskPressure, MemoryPressure, PIDPressure, NetworkUnavailable } = CONDITION_TAINTS;
  const unwell = [DiskPressure, MemoryPressure, PIDPressure, TAINT_UNSCHEDULABLE];
  if (hostNetwork) unwell.push(NetworkUnavailable);
  const defaults: Toleration[] = [
    ...[TAINT_NOT_READY, TAINT_UNREACHABLE].map(
      (key) => ({ key, operator: "Exists", effect: "NoExecute" }) as const,
    ),
    ...unwell.map((key) => ({ key, operator: "Exists", effect: "NoSchedule" }) as const),
  ];
  const kept = tolerations.map(
    (own) => defaults.find((each) => jsonEqual(each, { ...own, tolerationSeconds: undefined })) ?? own,
  );
  return [...new Set([...kept, ...defaults])];
}
