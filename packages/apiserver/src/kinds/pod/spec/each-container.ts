import type { Container, PodSpec } from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { eachItem } from "../../../validation/rules";

export const CONTAINER_LISTS = ["initContainers", "containers", "ephemeralContainers"] as const;

export function containersOfAllLists(spec: PodSpec): Container[] {
  const all: Container[] = [];
  for (const list of CONTAINER_LISTS) for (const container of spec[list] ?? []) all.push(container);
  return all;
}

export function eachContainer(
  spec: PodSpec,
  field: Field,
  visit: (container: Container, field: Field) => void,
): void {
  for (const list of CONTAINER_LISTS) eachItem<Container>(spec[list], field.at(list), visit);
}
