import { type DaemonSet, DaemonSets, type DaemonSetUpdateStrategy, jsonEqual } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { isValidSelector } from "../../validation/label-selector";
import { validateNotNegative, validateOneOf } from "../../validation/rules";
import { ageColumn, nameColumn, selectorCell } from "../columns";
import type { Kind } from "../kind";
import { defaultTemplate } from "../pod/template";
import { validateCollisionCount, validateCounts } from "./counts";
import { validatePodAmount } from "./rolling-update";
import {
  countColumn,
  validateLastingTemplate,
  validateSelector,
  validateSelectorKept,
  validateSelects,
  WORKLOAD_COLUMNS,
  workloadWarnings,
} from "./workload";

/** Counts the changes to the template. It was a field in earlier versions of the API. */
const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

export const daemonSetKind: Kind<DaemonSet> = {
  resource: DaemonSets,
  shortNames: ["ds"],
  categories: ["all"],

  setDefaults(set) {
    const { spec } = set;
    // It is set here as well, so that whoever leaves it out comes to own it.
    setTemplateGeneration(set, templateGenerationOf(set));
    spec.revisionHistoryLimit ??= 10;
    const strategy = (spec.updateStrategy ??= {});
    strategy.type ??= "RollingUpdate";
    if (strategy.type === "RollingUpdate")
      strategy.rollingUpdate = { maxUnavailable: 1, maxSurge: 0, ...strategy.rollingUpdate };
    else if (strategy.rollingUpdate)
      strategy.rollingUpdate = { maxUnavailable: 0, maxSurge: 0, ...strategy.rollingUpdate };
    defaultTemplate(spec.template);
  },
  prepareCreate: (set) => setTemplateGeneration(set, Math.max(templateGenerationOf(set), 1)),
  prepareUpdate(set, old) {
    setTemplateGeneration(
      set,
      templateGenerationOf(old) + (jsonEqual(set.spec.template, old.spec.template) ? 0 : 1),
    );
  },
  validate(set, root) {
    const { selector, template, minReadySeconds } = set.spec;
    const field = root.at("spec");
    validateNotNegative(minReadySeconds, field.at("minReadySeconds"));
    // Unlike its siblings, it reports a missing selector as one that doesn't match.
    validateSelector(selector, field.at("selector"));
    if (isValidSelector(selector)) validateSelects(selector, template, field.at("template"));
    validateLastingTemplate(template, field.at("template"));
    validateStrategy(set.spec.updateStrategy ?? {}, field.at("updateStrategy"));
    validateNotNegative(set.spec.revisionHistoryLimit, field.at("revisionHistoryLimit"));
  },
  validateUpdate: validateSelectorKept,
  warnings: workloadWarnings,

  desiredState: ({ spec }) => spec,
  status: {
    prepare: (set, old) => setTemplateGeneration(set, templateGenerationOf(old)),
    validate(set, old, root) {
      validateCounts(set.status, [], root);
      validateCollisionCount(set, old, root);
    },
  },
  columns: [
    nameColumn,
    countColumn(
      "Desired",
      "How many nodes should run its pod.",
      ({ status }) => status.desiredNumberScheduled,
    ),
    countColumn(
      "Current",
      "How many of those nodes have its pod.",
      ({ status }) => status.currentNumberScheduled,
    ),
    countColumn("Ready", "How many of its pods are ready.", ({ status }) => status.numberReady),
    countColumn(
      "Up-to-date",
      "How many pods have the newest template.",
      ({ status }) => status.updatedNumberScheduled,
    ),
    countColumn(
      "Available",
      "How many pods have been ready for long enough.",
      ({ status }) => status.numberAvailable,
    ),
    {
      name: "Node Selector",
      description: "The labels that a node needs.",
      cell: ({ spec }) => selectorCell({ matchLabels: spec.template.spec.nodeSelector }),
    },
    ageColumn,
    ...WORKLOAD_COLUMNS,
  ],
};

function templateGenerationOf({ metadata }: DaemonSet): number {
  return Number.parseInt(metadata.annotations?.[TEMPLATE_GENERATION] ?? "") || 0;
}

function setTemplateGeneration({ metadata }: DaemonSet, generation: number): void {
  (metadata.annotations ??= {})[TEMPLATE_GENERATION] = String(generation);
}

function validateStrategy({ type, rollingUpdate }: DaemonSetUpdateStrategy, field: Field): void {
  validateOneOf(type, ["RollingUpdate", "OnDelete"], field);
  if (type !== "RollingUpdate") return;
  const at = field.at("rollingUpdate");
  const unavailable = validatePodAmount(rollingUpdate?.maxUnavailable, at.at("maxUnavailable"), 100);
  const surge = validatePodAmount(rollingUpdate?.maxSurge, at.at("maxSurge"), 100);
  if (unavailable !== 0 && surge !== 0)
    at.at("maxSurge").invalid(rollingUpdate?.maxSurge, "must be 0 unless maxUnavailable is");
  if (unavailable === 0 && surge === 0) at.at("maxUnavailable").required("cannot be 0 when maxSurge is 0");
}
