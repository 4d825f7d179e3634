import {
  getOwn,
  type LabelRequirement,
  type Labels,
  type PodAffinity,
  type PodAffinityTerm,
  type PodSpec,
  requirementsOf,
} from "@reddwarf/core";
import { Recent } from "./recent";
import type { Division } from "./snapshot/tally";

/** One term of a pod's affinity or anti-affinity to other pods, with nothing left to look up in that pod. */
export interface AffinityTerm {
  /** The same for equal terms. */
  readonly key: string;
  readonly repels: boolean;
  /** Undefined if the term is required. */
  readonly weight: number | undefined;
  readonly topologyKey: string;
  readonly division: Division;
  /** Undefined selects no pod. */
  readonly selector: readonly LabelRequirement[] | undefined;
  readonly namespaces: readonly string[];
  readonly namespaceSelector: readonly LabelRequirement[] | undefined;
}

const NO_TERMS: readonly AffinityTerm[] = [];
/** A workload's pods share their terms, which would else be most of what each costs in memory. */
const shared = new Recent<AffinityTerm>(4096);

/** As much of a pod as its terms depend on. */
interface Holder {
  readonly metadata: { readonly namespace?: string; readonly labels?: Labels };
  readonly spec: Pick<PodSpec, "affinity">;
}

export function affinityTermsOf(pod: Holder): readonly AffinityTerm[] {
  const { podAffinity, podAntiAffinity } = pod.spec.affinity ?? {};
  if (!podAffinity && !podAntiAffinity) return NO_TERMS;
  const termsOf = (rules: PodAffinity = {}, repels: boolean) => [
    ...(rules.requiredDuringSchedulingIgnoredDuringExecution ?? []).map((term) => resolve(term, pod, repels)),
    ...(rules.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm, weight }) =>
      resolve(podAffinityTerm, pod, repels, weight),
    ),
  ];
  return [...termsOf(podAffinity, false), ...termsOf(podAntiAffinity, true)];
}

function resolve(
  term: PodAffinityTerm,
  { metadata }: Holder,
  repels: boolean,
  weight?: number,
): AffinityTerm {
  const { topologyKey, labelSelector, namespaces = [], namespaceSelector } = term;
  // The API server writes these keys into the selector, with the values that the pod was created with.
  const unwritten = (keys: string[] = []) =>
    keys.filter((key) => !labelSelector?.matchExpressions?.some((written) => written.key === key));
  const facts = {
    repels,
    weight,
    topologyKey,
    selector: labelSelector && [
      ...requirementsOf(labelSelector),
      ...requirementsFromLabels(unwritten(term.matchLabelKeys), "In", metadata.labels),
      ...requirementsFromLabels(unwritten(term.mismatchLabelKeys), "NotIn", metadata.labels),
    ],
    namespaces: namespaces.length > 0 || namespaceSelector ? namespaces : [metadata.namespace ?? ""],
    namespaceSelector: namespaceSelector && requirementsOf(namespaceSelector),
  };
  const key = JSON.stringify(facts);
  return shared.obtain(key, () => ({ key, division: { key: topologyKey, topologyKey }, ...facts }));
}

/** For each of the keys that `labels` has, a requirement on its value. */
export function requirementsFromLabels(
  keys: readonly string[],
  operator: "In" | "NotIn",
  labels: Labels | undefined,
): LabelRequirement[] {
  return keys.flatMap((key) => {
    const value = getOwn(labels, key);
    return value === undefined ? [] : { key, operator, values: [value] };
  });
}
