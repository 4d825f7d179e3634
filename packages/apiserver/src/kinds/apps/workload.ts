// What the kinds that keep pods running have in common.
import {
  formatLabelSelector,
  jsonEqual,
  type LabelSelector,
  matchesLabels,
  type PodTemplateSpec,
  requirementsOf,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { isEmptySelector, isValidSelector, validateLabelSelector } from "../../validation/label-selector";
import { selectorCell } from "../columns";
import type { Column } from "../kind";
import { validateTemplate } from "../pod/template";

interface Workload {
  spec: { selector?: LabelSelector | null; template: PodTemplateSpec };
}

export function validateWorkload({ spec: { selector, template } }: Workload, field: Field): void {
  if (!selector) field.at("selector").required();
  else if (isEmptySelector(selector)) field.at("selector").invalid(selector, "must not be empty");
  validateLabelSelector(selector, field.at("selector"));
  if (!isValidSelector(selector)) return field.at("selector").invalid(selector, "invalid label selector");
  validateSelects(selector, template, field.at("template"));
  validateLastingTemplate(template, field.at("template"));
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
  if (!jsonEqual(spec.selector, old.spec.selector))
    root.at("spec").at("selector").invalid(spec.selector, "field is immutable");
}

export function selectorText({ spec }: Workload): string {
  return formatLabelSelector(requirementsOf(spec.selector ?? {}));
}

export function countColumn<T>(
  name: string,
  description: string,
  count: (object: T) => number | undefined,
): Column<T> {
  return { name, description, type: "integer", cell: (object) => count(object) ?? 0 };
}

export function containerColumns<T>(templateOf: (object: T) => PodTemplateSpec | undefined): Column<T>[] {
  const list = (key: "name" | "image") => (object: T) =>
    (templateOf(object)?.spec.containers ?? []).map((container) => container[key]).join();
  return [
    {
      name: "Containers",
      wide: true,
      description: "The names of the template's containers.",
      cell: list("name"),
    },
    {
      name: "Images",
      wide: true,
      description: "The images of the template's containers.",
      cell: list("image"),
    },
  ];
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
