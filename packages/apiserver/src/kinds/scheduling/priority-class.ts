import { getOwn, type PriorityClass, PriorityClasses } from "@reddwarf/core";
import { requireOneOf, validateImmutable } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";

const USER_PRIORITY_MAX = 1_000_000_000;

export const SYSTEM_PRIORITY_CLASSES: Readonly<Record<string, { value: number; description: string }>> = {
  "system-cluster-critical": {
    value: 2_000_000_000,
    description: "For pods that the cluster needs, on any node.",
  },
  "system-node-critical": { value: 2_000_001_000, description: "For pods that their node needs." },
};

export const priorityClassKind: Kind<PriorityClass> = {
  resource: PriorityClasses,
  shortNames: ["pc"],
  // Every class has generation 1, for all that matters in it is immutable.
  desiredState: () => undefined,

  setDefaults(priorityClass) {
    priorityClass.preemptionPolicy ??= "PreemptLowerPriority";
  },
  validate: ({ preemptionPolicy }, root) =>
    requireOneOf(preemptionPolicy, ["PreemptLowerPriority", "Never"], root.at("preemptionPolicy")),
  validateCreate({ metadata: { name }, value, globalDefault }, root) {
    if (name.startsWith("system-")) {
      if (getOwn(SYSTEM_PRIORITY_CLASSES, name)?.value !== value || globalDefault) {
        root
          .at("metadata")
          .at("name")
          .forbidden("names that start with 'system-' are kept for the built-in classes, as they are");
      }
    } else if (value > USER_PRIORITY_MAX) {
      root.at("value").forbidden(`may be at most ${USER_PRIORITY_MAX}`);
    }
  },
  validateUpdate(priorityClass, old, root) {
    if (priorityClass.value !== old.value) root.at("value").forbidden("may not be changed");
    validateImmutable(priorityClass, old, ["preemptionPolicy"], root);
  },
  whyUndeletable: ({ metadata }) =>
    getOwn(SYSTEM_PRIORITY_CLASSES, metadata.name) && "this is a system priority class and cannot be deleted",

  columns: [
    nameColumn,
    { name: "Value", type: "integer", description: "The priority of its pods.", cell: ({ value }) => value },
    {
      name: "Global-Default",
      type: "boolean",
      description: "Whether pods that name no class get this one.",
      cell: ({ globalDefault }) => globalDefault ?? false,
    },
    ageColumn,
    {
      name: "PreemptionPolicy",
      description: "Whether its pods push others out.",
      cell: ({ preemptionPolicy }) => preemptionPolicy ?? "",
    },
  ],
};
