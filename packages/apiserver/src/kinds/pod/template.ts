import type { PodTemplateSpec } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { validateAnnotations, validateLabels } from "../../validation/metadata";
import { validatePodSpec } from "./spec/spec";

export function validateTemplate({ metadata, spec }: PodTemplateSpec, field: Field): void {
  // Kubernetes reports these without the step `metadata`.
  validateLabels(metadata?.labels, field.at("labels"));
  validateAnnotations(metadata?.annotations, field.at("annotations"));
  validatePodSpec(spec, field.at("spec"));
  if (spec.ephemeralContainers)
    field.at("spec").at("ephemeralContainers").forbidden("a template cannot have ephemeral containers");
}
