import { checkDnsLabel, type PodSpec, Quantity } from "@reddwarf/core";
import type { Field } from "../../../validation/field";

export function validatePodSpec(spec: PodSpec, field: Field): void {
  if (spec.containers.length === 0) field.at("containers").required();
  const names = new Set<string>();
  for (const list of ["containers", "initContainers"] as const) {
    spec[list]?.forEach(({ name, image, resources }, index) => {
      const at = field.at(list).at(index);
      if (name) at.at("name").check(name, checkDnsLabel);
      else at.at("name").required();
      if (names.has(name)) at.at("name").duplicate(name);
      names.add(name);
      if (!image) at.at("image").required();
      for (const [resource, request] of Object.entries(resources?.requests ?? {})) {
        const requests = at.at("resources").at("requests");
        if (request.startsWith("-")) requests.key(resource).invalid(request, "must not be negative");
        if (Quantity.parse(request).compare(Quantity.parse(resources?.limits?.[resource] ?? request)) > 0)
          requests.invalid(request, `must not exceed the ${resource} limit`);
      }
    });
  }
}
