// What Pod Security has to say when a namespace's labels are set.
import { jsonEqual, type Namespace, type Pod, Pods } from "@reddwarf/core";
import { invalid } from "../../rest/errors";
import type { Store } from "../../store/store";
import { Field } from "../../validation/field";
import type { Attempt } from "../admission";
import {
  isNoStricter,
  MODE_LABELS,
  nameOf,
  type Policy,
  policyOf,
  validatePolicyLabels,
  violationsOf,
} from "./policy";

/** Both bound the work and the headers that one request can cause. */
const PODS_CHECKED_MAX = 3000;
const KINDS_OF_VIOLATION_MAX = 20;

export function checkNamespace(store: Store, { resource, object, old, options }: Attempt<Namespace>): void {
  const { name, labels } = object.metadata;
  const oldLabels = old?.metadata.labels;
  if (jsonEqual(labels, oldLabels)) return;
  const causes = Field.collect((root) => validatePolicyLabels(labels, root.at("metadata").at("labels")));
  if (causes.length > 0) throw invalid(resource, name, causes);

  const [auditKey] = MODE_LABELS.audit;
  if (!options.auditAnnotations && labels?.[auditKey] && labels[auditKey] !== oldLabels?.[auditKey]) {
    options.warnings.add(
      `the label ${auditKey} is stored, but this server keeps no audit log: give it --audit-log-path`,
    );
  }
  const policy = policyOf(labels, "enforce");
  if (!old || !policy || isNoStricter(policy, policyOf(oldLabels, "enforce"))) return;
  for (const warning of warningsAboutPods(store, name, policy)) options.warnings.add(warning);
}

/** Pods that exist are never refused, so their owner has to be told. */
function* warningsAboutPods(store: Store, namespace: string, policy: Policy): Iterable<string> {
  const stored = store.select(Pods.plural, { namespace });
  if (stored.length > PODS_CHECKED_MAX) {
    yield `only ${PODS_CHECKED_MAX} of ${stored.length} existing pods were checked against the new PodSecurity level`;
  }
  const namesByReasons = new Map<string, string[]>();
  for (const each of stored.slice(0, PODS_CHECKED_MAX)) {
    const pod = each.parse() as Pod;
    const reasons = violationsOf(pod, policy)
      .map(({ reason }) => reason)
      .join(", ");
    if (!reasons) continue;
    const names = namesByReasons.get(reasons) ?? [];
    namesByReasons.set(reasons, names);
    names.push(pod.metadata.name);
  }
  if (namesByReasons.size === 0) return;
  yield `existing pods in namespace "${namespace}" violate the new PodSecurity enforce level ${nameOf(policy)}`;
  const lines = [...namesByReasons].map(([reasons, names]) => `${summarize(names)}: ${reasons}`);
  yield* lines.sort().slice(0, KINDS_OF_VIOLATION_MAX);
}

function summarize(names: readonly string[]): string {
  const [first = "", ...others] = names.toSorted();
  return others.length === 0
    ? first
    : `${first} (and ${others.length} other pod${others.length > 1 ? "s" : ""})`;
}
