import { type Container, jsonEqual, type Pod, type PodSpec } from "@reddwarf/core";
import type { Field } from "../../validation/field";

export function validatePodUpdate({ spec }: Pod, { spec: old }: Pod, root: Field): void {
  if (!jsonEqual(fixedPart(spec), fixedPart(old)))
    root
      .at("spec")
      .forbidden(
        "pod updates may not change fields other than images, activeDeadlineSeconds, tolerations and schedulingGates",
      );
}

function fixedPart({ activeDeadlineSeconds, tolerations, schedulingGates, ...spec }: PodSpec): object {
  const withoutImage = ({ image, ...container }: Container) => container;
  return {
    ...spec,
    containers: spec.containers.map(withoutImage),
    initContainers: spec.initContainers?.map(withoutImage),
  };
}
