import { type Deployment, Deployments, type DeploymentStrategy } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { validateNotNegative, validateOneOf } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { defaultTemplate } from "../pod/template";
import { READINESS_PARTS, validateCollisionCount, validateCounts } from "./counts";
import { validatePodAmount } from "./rolling-update";
import {
  readyColumn,
  selectorText,
  validateSelectorKept,
  validateWorkload,
  WORKLOAD_COLUMNS,
  workloadWarnings,
} from "./workload";

export const deploymentKind: Kind<Deployment> = {
  resource: Deployments,
  shortNames: ["deploy"],
  categories: ["all"],

  setDefaults({ spec, status }) {
    spec.replicas ??= 1;
    spec.revisionHistoryLimit ??= 10;
    spec.progressDeadlineSeconds ??= 600;
    const strategy = (spec.strategy ??= {});
    strategy.type ??= "RollingUpdate";
    if (strategy.type === "RollingUpdate")
      strategy.rollingUpdate = { maxUnavailable: "25%", maxSurge: "25%", ...strategy.rollingUpdate };
    defaultTemplate(spec.template);
    // Its feature is switched off in Kubernetes 1.34.
    delete status.terminatingReplicas;
  },
  validate(deployment, root) {
    const {
      strategy = {},
      revisionHistoryLimit,
      progressDeadlineSeconds = 0,
      minReadySeconds = 0,
    } = deployment.spec;
    const field = root.at("spec");
    validateWorkload(deployment, field);
    validateStrategy(strategy, field.at("strategy"));
    validateNotNegative(revisionHistoryLimit, field.at("revisionHistoryLimit"));
    if (progressDeadlineSeconds <= Math.max(minReadySeconds, -1)) {
      field
        .at("progressDeadlineSeconds")
        .invalid(progressDeadlineSeconds, "must be greater than minReadySeconds");
    }
  },
  validateUpdate: validateSelectorKept,
  warnings: workloadWarnings,

  // Its annotations are copied to its ReplicaSets, so the controller must see them change.
  desiredState: ({ spec, metadata }) => [spec, metadata.annotations],
  status: {
    keptMetadata: ["labels"],
    validate(deployment, old, root) {
      validateCounts(deployment.status, [["updatedReplicas", "replicas"], ...READINESS_PARTS], root);
      validateCollisionCount(deployment, old, root);
    },
  },
  scaleSelector: selectorText,
  columns: [
    nameColumn,
    readyColumn(),
    {
      name: "Up-to-date",
      description: "How many pods have the newest template.",
      cell: ({ status }) => status.updatedReplicas ?? 0,
    },
    {
      name: "Available",
      description: "How many pods have been ready for long enough.",
      cell: ({ status }) => status.availableReplicas ?? 0,
    },
    ageColumn,
    ...WORKLOAD_COLUMNS,
  ],
};

function validateStrategy({ type, rollingUpdate }: DeploymentStrategy, field: Field): void {
  const at = field.at("rollingUpdate");
  validateOneOf(type, ["Recreate", "RollingUpdate"], field);
  if (type === "Recreate" && rollingUpdate)
    at.forbidden("may not be specified when strategy `type` is 'Recreate'");
  if (type !== "RollingUpdate") return;
  const unavailable = validatePodAmount(rollingUpdate?.maxUnavailable, at.at("maxUnavailable"), 100);
  const surge = validatePodAmount(rollingUpdate?.maxSurge, at.at("maxSurge"));
  if (unavailable === 0 && surge === 0)
    at.at("maxUnavailable").invalid(rollingUpdate?.maxUnavailable, "may not be 0 when maxSurge is 0");
}
