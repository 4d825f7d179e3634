import type { ObjectMeta, PersistentVolumeClaimTemplate } from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { validateAnnotations, validateLabels } from "../../../validation/metadata";
import { validateClaimSpec } from "../../core/volume/claim-spec";

export function validateClaimTemplate({ metadata, spec }: PersistentVolumeClaimTemplate, field: Field): void {
  validateTemplateMetadata(metadata, field.at("metadata"));
  validateClaimSpec(spec, field.at("spec"));
}

export function validateTemplateMetadata(metadata: ObjectMeta | undefined, field: Field): void {
  const { labels, annotations, ...others } = metadata ?? {};
  validateLabels(labels, field.at("labels"));
  validateAnnotations(annotations, field.at("annotations"));
  for (const key of Object.keys(others))
    field.at(key).forbidden("a template has only labels and annotations");
}
