import { type Deployment, Deployments } from "@reddwarf/core";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { defaultPodSpec } from "../pod/defaults";
import {
  countColumn,
  selectorText,
  validateSelectorKept,
  validateWorkload,
  WORKLOAD_COLUMNS,
} from "./workload";

export const deploymentKind: Kind<Deployment> = {
  resource: Deployments,
  shortNames: ["deploy"],
  categories: ["all"],

  setDefaults({ spec }) {
    spec.replicas ??= 1;
    spec.revisionHistoryLimit ??= 10;
    spec.progressDeadlineSeconds ??= 600;
    const strategy = (spec.strategy ??= {});
    strategy.type ??= "RollingUpdate";
    if (strategy.type === "RollingUpdate")
      strategy.rollingUpdate = { maxUnavailable: "25%", maxSurge: "25%", ...strategy.rollingUpdate };
    defaultPodSpec(spec.template.spec);
  },
  validate(deployment, root) {
    if ((deployment.spec.replicas ?? 0) < 0)
      root.at("spec").at("replicas").invalid(deployment.spec.replicas, "must not be negative");
    validateWorkload(deployment, root.at("spec"));
  },
  validateUpdate: validateSelectorKept,

  // Its annotations are copied to its ReplicaSets, so the controller must see them change.
  desiredState: ({ spec, metadata }) => [spec, metadata.annotations],
  status: {
    keptMetadata: ["labels"],
  },
  scaleSelector: selectorText,
  columns: [
    nameColumn,
    {
      name: "Ready",
      description: "How many of the pods that it should have are ready.",
      cell: ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas ?? 0}`,
    },
    {
      name: "Up-to-date",
      description: "How many pods have the newest template.",
      cell: ({ status }) => status.updatedReplicas ?? 0,
    },
    countColumn(
      "Available",
      "How many pods have been ready for long enough.",
      ({ status }) => status.availableReplicas,
    ),
    ageColumn,
    ...WORKLOAD_COLUMNS,
  ],
};
