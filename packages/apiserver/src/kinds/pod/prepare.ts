import { getOwn, type Labels, type Pod, type PodSpec, timestamp } from "@reddwarf/core";
import { copyAppArmorAnnotations } from "./annotations";
import { syncServiceAccount } from "./defaults";
import { dropGatedFields } from "./feature-gates";
import { qosClassOf } from "./qos";
import { type KeyedSelector, PREFERRED, REQUIRED } from "./spec/affinity";

export function preparePodCreate(pod: Pod): void {
  const { metadata, spec } = pod;
  dropGatedFields(spec);
  // Admission may have chosen the account.
  syncServiceAccount(spec);
  copyAppArmorAnnotations(pod);
  for (const term of keyedSelectors(spec)) mergeLabelKeys(term, metadata.labels);
  pod.status = { phase: "Pending", qosClass: qosClassOf(spec) };
  if (!spec.schedulingGates) return;
  const message = "The pod is not scheduled until its scheduling gates are removed";
  pod.status.conditions = [
    {
      type: "PodScheduled",
      status: "False",
      reason: "SchedulingGated",
      message,
      lastTransitionTime: timestamp(),
      ...NEVER_PROBED,
    },
  ];
}

/** As `normalize` writes a time that is unset, so that the condition is the same when it is sent back. */
const NEVER_PROBED: object = { lastProbeTime: null };

function keyedSelectors({ affinity, topologySpreadConstraints = [] }: PodSpec): KeyedSelector[] {
  if (!affinity) return topologySpreadConstraints;
  const terms = [affinity.podAffinity, affinity.podAntiAffinity].flatMap((rules) => [
    ...(rules?.[REQUIRED] ?? []),
    ...(rules?.[PREFERRED] ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
  ]);
  return [...terms, ...topologySpreadConstraints];
}

/** "The same value as this pod has" is settled once, with the labels that the pod is born with. */
function mergeLabelKeys(term: KeyedSelector, labels: Labels | undefined): void {
  const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } = term;
  const merge = (key: string, operator: string) => {
    const value = getOwn(labels, key);
    if (labelSelector && value !== undefined)
      (labelSelector.matchExpressions ??= []).push({ key, operator, values: [value] });
  };
  for (const key of matchLabelKeys) merge(key, "In");
  for (const key of mismatchLabelKeys) merge(key, "NotIn");
}
