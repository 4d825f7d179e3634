// What the kinds that keep pods running have in common.
import { type LabelSelector, matchesLabels, type PodTemplateSpec, requirementsOf } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { isEmptySelector, isValidSelector, validateLabelSelector } from "../../validation/label-selector";
import { validateImmutable, validateNotNegative } from "../../validation/rules";
import { formatSelector, selectorCell } from "../columns";
import type { Column } from "../kind";
import { containerColumns, validateTemplate } from "../pod/template";
import { podSpecWarnings } from "../pod/warnings";

interface Workload {
  spec: {
    selector?: LabelSelector | null;
    template: PodTemplateSpec;
    replicas?: number;
    minReadySeconds?: number;
  };
}

export function validateWorkload({ spec }: Workload, field: Field): void {
  const { selector, template } = spec;
  for (const key of ["replicas", "minReadySeconds"] as const) validateNotNegative(spec[key], field.at(key));
  if (!selector) field.at("selector").required();
  validateSelector(selector, field.at("selector"));
  if (!isValidSelector(selector)) {
    field.at("selector").invalid(selector, "invalid label selector");
    return;
  }
  validateSelects(selector, template, field.at("template"));
  validateLastingTemplate(template, field.at("template"));
}

export function validateSelector(selector: LabelSelector | null | undefined, field: Field): void {
  if (selector && isEmptySelector(selector)) field.invalid(selector, "must not be empty");
  validateLabelSelector(selector, field);
}

export function validateSelects(
  selector: LabelSelector | null | undefined,
  template: PodTemplateSpec,
  field: Field,
): void {
  const labels = template.metadata?.labels;
  if (selector && matchesLabels(requirementsOf(selector), labels)) return;
  field.at("metadata").at("labels").invalid(labels, "`selector` does not match template `labels`");
}

/** A template for pods that never finish. */
export function validateLastingTemplate(template: PodTemplateSpec, field: Field): void {
  validateTemplate(template, field);
  const { restartPolicy, activeDeadlineSeconds } = template.spec;
  if (restartPolicy !== "Always")
    field.at("spec").at("restartPolicy").notSupported(restartPolicy, ["Always"]);
  if (activeDeadlineSeconds !== undefined)
    field
      .at("spec")
      .at("activeDeadlineSeconds")
      .forbidden("pods that are kept running cannot have a deadline");
}

export function validateSelectorKept({ spec }: Workload, old: Workload, root: Field): void {
  validateImmutable(spec, old.spec, ["selector"], root.at("spec"));
}

export function workloadWarnings({ spec }: Workload): string[] {
  return podSpecWarnings(spec.template.spec, "spec.template.spec");
}

export function selectorText({ spec }: Workload): string {
  return formatSelector(spec.selector ?? {});
}

export function countColumn<T>(
  name: string,
  description: string,
  count: (object: T) => number | undefined,
): Column<T> {
  return { name, description, type: "integer", cell: (object) => count(object) ?? 0 };
}

export function readyColumn<
  T extends { spec: { replicas?: number }; status: { readyReplicas?: number } },
>(): Column<T> {
  return {
    name: "Ready",
    description: "How many of the pods that it should have are ready.",
    cell: ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas ?? 0}`,
  };
}

export function selectorColumn<T>(selectorOf: (object: T) => LabelSelector | null | undefined): Column<T> {
  return {
    name: "Selector",
    wide: true,
    description: "Which pods it counts as its own.",
    cell: (object) => selectorCell(selectorOf(object)),
  };
}

export const WORKLOAD_COLUMNS: readonly Column<Workload>[] = [
  ...containerColumns<Workload>(({ spec }) => spec.template),
  selectorColumn(({ spec }) => spec.selector),
];
