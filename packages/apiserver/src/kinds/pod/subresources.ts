// The parts of a pod's spec that can change, each through a route of its own.
import { type Container, isSidecar, jsonEqual, type Pod, type PodSpec } from "@reddwarf/core";
import type { Part } from "../../rest/update";
import type { Field } from "../../validation/field";
import { eachItem } from "../../validation/rules";
import { unsupportedSubresourceWarning } from "../unsupported";
import { isMirrorPod } from "./annotations";
import { dropGatedFields } from "./feature-gates";
import { qosClassOf } from "./qos";
import { validatePod } from "./validate";

const RESIZABLE_LISTS = ["containers", "initContainers"] as const;
const SIDES = ["requests", "limits"] as const;

const ephemeralContainersPart: Part<Pod> = {
  subresource: "ephemeralcontainers",
  warnings: () => [unsupportedSubresourceWarning("pods/ephemeralcontainers")],
  prepare(given, old) {
    dropGatedFields(given.spec);
    return withSpec(given, old, { ephemeralContainers: given.spec.ephemeralContainers });
  },
  validate(pod, old, root) {
    if (isMirrorPod(old)) {
      root.forbidden("a mirror pod cannot have ephemeral containers");
      return;
    }
    validatePod(pod, root);
    const present = new Map(pod.spec.ephemeralContainers?.map((container) => [container.name, container]));
    for (const container of old.spec.ephemeralContainers ?? []) {
      if (jsonEqual(container, present.get(container.name))) continue;
      root
        .at("spec")
        .at("ephemeralContainers")
        .forbidden(`the container "${container.name}" may not be changed or removed`);
    }
  },
};

const resizePart: Part<Pod> = {
  subresource: "resize",
  warnings: () => [unsupportedSubresourceWarning("pods/resize")],
  prepare(given, old) {
    const resized = (list: (typeof RESIZABLE_LISTS)[number]) =>
      given.spec[list]?.map((container, index) => {
        const before = old.spec[list]?.[index];
        const { name, resources, resizePolicy } = container;
        // Validation refuses a stranger.
        return before?.name === name ? { ...before, resources, resizePolicy } : container;
      });
    return withSpec(given, old, {
      containers: resized("containers") ?? [],
      initContainers: resized("initContainers"),
    });
  },
  validate(pod, old, root) {
    const field = root.at("spec");
    if (isMirrorPod(old)) {
      root.forbidden("a mirror pod cannot be resized");
      return;
    }
    if (old.spec.os?.name === "windows") {
      root.forbidden("a Windows pod cannot be resized");
      return;
    }
    if (old.spec.resources) {
      field.forbidden("a pod with resources of its own cannot be resized");
      return;
    }
    validatePod(pod, root);
    if (qosClassOf(pod.spec) !== old.status.qosClass)
      field.invalid(old.status.qosClass, "a resize may not change the QoS class");
    // An agent that can resize says what each running container has.
    const running = old.status.containerStatuses?.find(({ state }) => state?.running);
    if (running && !running.resources) field.forbidden("the pod's node cannot resize running containers");
    for (const list of RESIZABLE_LISTS)
      validateResizedList(pod.spec[list] ?? [], old.spec[list] ?? [], list, field);
  },
};

export const POD_PARTS: readonly Part<Pod>[] = [ephemeralContainersPart, resizePart];

function withSpec({ metadata: { managedFields } }: Pod, old: Pod, changes: Partial<PodSpec>): Pod {
  return { ...old, metadata: { ...old.metadata, managedFields }, spec: { ...old.spec, ...changes } };
}

function validateResizedList(
  containers: readonly Container[],
  old: readonly Container[],
  list: string,
  field: Field,
): void {
  if (containers.length !== old.length) {
    field.at(list).forbidden("a resize may not add or remove containers");
    return;
  }
  eachItem(containers, field.at(list), (container, at, index) => {
    const before = old[index];
    if (before?.name !== container.name) {
      at.at("name").forbidden("a resize may not rename or reorder containers");
      return;
    }
    if (list === "initContainers" && !isSidecar(container)) {
      if (!jsonEqual(container, before))
        field.forbidden("of the init containers only sidecars can be resized");
      return;
    }
    for (const side of SIDES) {
      const isGone = (name: string) => container.resources?.[side]?.[name] === undefined;
      if (Object.keys(before.resources?.[side] ?? {}).some(isGone))
        at.at("resources").at(side).forbidden("a resize may not remove any");
    }
    if (!jsonEqual(fixedResources(container), fixedResources(before)))
      field.forbidden("only cpu and memory can be resized");
  });
}

function fixedResources({ resources }: Container): unknown {
  const others = ({ cpu, memory, ...rest }: Record<string, string> = {}) => rest;
  return [others(resources?.requests), others(resources?.limits), resources?.claims];
}
