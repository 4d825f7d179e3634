import {
  type Container,
  getOwn,
  jsonEqual,
  type NodeSelectorTerm,
  type Pod,
  type PodSpec,
  Quantity,
  type ResourceRequirements,
  type Toleration,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { eachItem } from "../../validation/rules";
import { validatePodAnnotationsKept } from "./annotations";
import { REQUIRED } from "./spec/affinity";

export function validatePodUpdate(pod: Pod, oldPod: Pod, root: Field): void {
  const [{ spec }, { spec: old }, field] = [pod, oldPod, root.at("spec")];
  validatePodAnnotationsKept(pod, oldPod, root.at("metadata").at("annotations"));
  if (jsonEqual(spec, old)) return;
  for (const list of ["containers", "initContainers"] as const) {
    if (spec[list]?.length !== old[list]?.length) {
      field.at(list).forbidden("pod updates may not add or remove containers");
      return;
    }
  }
  if ((spec.activeDeadlineSeconds ?? Infinity) > (old.activeDeadlineSeconds ?? Infinity)) {
    field
      .at("activeDeadlineSeconds")
      .invalid(spec.activeDeadlineSeconds, "may be shortened, but not lengthened or removed");
  }
  validateTolerationsKept(spec, old, field.at("tolerations"));
  const oldGates = new Set(old.schedulingGates?.map(({ name }) => name));
  eachItem(spec.schedulingGates, field.at("schedulingGates"), ({ name }, at) => {
    if (!oldGates.has(name)) at.at("name").forbidden("gates may be removed, but not added");
  });

  const isGated = oldGates.size > 0;
  if (isGated) validateChoiceNarrows(spec, old, field);
  const changed = changedKeys(fixedPart(spec, isGated), fixedPart(old, isGated));
  if (changed.length === 0) return;
  field.forbidden(
    "pod updates may not change fields other than the containers' images, activeDeadlineSeconds, tolerations " +
      `and schedulingGates, but this one changes ${changed.join(", ")}`,
  );
}

function changedKeys(object: Record<string, unknown>, old: Record<string, unknown>): string[] {
  return Object.keys({ ...old, ...object }).filter((key) => !jsonEqual(object[key], old[key]));
}

function fixedPart(spec: PodSpec, isGated: boolean): Record<string, unknown> {
  const { activeDeadlineSeconds, tolerations, schedulingGates, ...fixed } = spec;
  const { nodeAffinity, ...podAffinities } = spec.affinity ?? {};
  const withoutImage = ({ image, resources, ...container }: Container) => ({
    ...container,
    resources: byValue(resources),
  });
  return {
    ...fixed,
    containers: spec.containers.map(withoutImage),
    initContainers: spec.initContainers?.map(withoutImage),
    ...(isGated && { nodeSelector: undefined, affinity: podAffinities }),
  };
}

/** 1Gi and 1073741824 are the same amount. */
function byValue({ limits, requests, claims }: ResourceRequirements = {}): unknown {
  const exact = (amounts: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, Quantity.parse(amount).nanos]));
  return [exact(limits), exact(requests), claims];
}

function validateTolerationsKept(spec: PodSpec, old: PodSpec, field: Field): void {
  const identity = ({ key, operator, value, effect }: Toleration) =>
    JSON.stringify([key, operator, value, effect]);
  const present = new Set(spec.tolerations?.map(identity));
  if (old.tolerations?.some((toleration) => !present.has(identity(toleration)))) {
    field.forbidden("of an existing toleration only tolerationSeconds may change");
  }
}

/** While a pod is gated, whoever holds the gate may rule out nodes, but never let more in. */
function validateChoiceNarrows(spec: PodSpec, old: PodSpec, field: Field): void {
  if (
    Object.entries(old.nodeSelector ?? {}).some(([key, value]) => getOwn(spec.nodeSelector, key) !== value)
  ) {
    field.at("nodeSelector").invalid(spec.nodeSelector, "may only gain labels");
  }
  const termsOf = ({ affinity }: PodSpec) => affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms ?? [];
  const [terms, oldTerms] = [termsOf(spec), termsOf(old)];
  const at = field.at("affinity").at("nodeAffinity").at(REQUIRED).at("nodeSelectorTerms");
  if (oldTerms.length === 0) return;
  if (terms.length !== oldTerms.length) {
    at.invalid(terms, "terms may not be added or removed");
    return;
  }
  eachItem(terms, at, (term, item, index) => {
    if (!narrows(term, oldTerms[index] ?? {})) item.invalid(term, "may only gain requirements, at the end");
  });
}

function narrows(term: NodeSelectorTerm, old: NodeSelectorTerm): boolean {
  // An empty term matches no node.
  if (!old.matchExpressions && !old.matchFields) return jsonEqual(term, old);
  return (["matchExpressions", "matchFields"] as const).every((list) =>
    (old[list] ?? []).every((requirement, index) => jsonEqual(requirement, term[list]?.[index])),
  );
}
