import type { Pod, PodSpec } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { eachItem } from "../../validation/rules";
import { validatePodAnnotations, validateProfilesAgree } from "./annotations";
import { eachContainer } from "./spec/each-container";
import { validatePodSpec } from "./spec/spec";

export function validatePod({ metadata, spec }: Pod, root: Field): void {
  const field = root.at("spec");
  validatePodAnnotations(metadata.annotations, spec, root.at("metadata").at("annotations"));
  validatePodSpec(spec, field, metadata.name);
  // A template may hold a placeholder, for something else to fill in.
  eachContainer(spec, field, ({ image = "" }, at) => {
    if (image !== image.trim()) at.at("image").invalid(image, "must not start or end with a space");
  });
}

export function validateNewPod({ metadata, spec }: Pod, root: Field): void {
  const field = root.at("spec");
  validateProfilesAgree(metadata.annotations, spec, field);
  if (spec.ephemeralContainers)
    field
      .at("ephemeralContainers")
      .forbidden("can only be added to a pod that exists, through its subresource");
  if (spec.nodeName && spec.schedulingGates)
    field.at("nodeName").forbidden("cannot be set while there are scheduling gates");
  if (!spec.serviceAccountName) forbidTokens(spec, field);
}

function forbidTokens({ volumes }: PodSpec, field: Field): void {
  eachItem(volumes, field.at("volumes"), ({ projected }, volume) =>
    eachItem(projected?.sources, volume.at("projected").at("sources"), ({ serviceAccountToken }, at) => {
      if (serviceAccountToken) at.at("serviceAccountToken").forbidden("needs a serviceAccountName");
    }),
  );
}
