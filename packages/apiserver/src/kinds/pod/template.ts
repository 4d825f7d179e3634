import type { PodTemplateSpec } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { validateAnnotations, validateLabels } from "../../validation/metadata";
import type { Column } from "../kind";
import { validatePodAnnotations, validateProfilesAgree } from "./annotations";
import { defaultPodSpec } from "./defaults";
import { dropGatedFields } from "./feature-gates";
import { validatePodSpec } from "./spec/spec";

export function validateTemplate({ metadata, spec }: PodTemplateSpec, field: Field): void {
  // Kubernetes reports these without the step `metadata`.
  validateLabels(metadata?.labels, field.at("labels"));
  validateAnnotations(metadata?.annotations, field.at("annotations"));
  validatePodAnnotations(metadata?.annotations, spec, field.at("annotations"));
  validatePodSpec(spec, field.at("spec"));
  validateProfilesAgree(metadata?.annotations, spec, field.at("spec"));
  if (spec.ephemeralContainers)
    field.at("spec").at("ephemeralContainers").forbidden("a template cannot have ephemeral containers");
}

export function defaultTemplate({ spec }: PodTemplateSpec): void {
  defaultPodSpec(spec);
  dropGatedFields(spec);
}

export function containerColumns<T>(
  templateOf: (object: T) => PodTemplateSpec | undefined,
  wide = true,
): Column<T>[] {
  const list = (key: "name" | "image") => (object: T) =>
    (templateOf(object)?.spec.containers ?? []).map((container) => container[key]).join();
  return [
    { name: "Containers", wide, description: "The names of the template's containers.", cell: list("name") },
    { name: "Images", wide, description: "The images of the template's containers.", cell: list("image") },
  ];
}
