import { type ReplicaSet, ReplicaSets } from "@reddwarf/core";
import { ageColumn, nameColumn } from "../columns";
import type { Column, Kind } from "../kind";
import { defaultPodSpec } from "../pod/defaults";
import {
  countColumn,
  selectorText,
  validateSelectorKept,
  validateWorkload,
  WORKLOAD_COLUMNS,
} from "./workload";

interface Replicated {
  spec: { replicas?: number };
  status: { replicas: number; readyReplicas?: number };
}

export const REPLICA_COLUMNS: readonly Column<Replicated>[] = [
  countColumn("Desired", "How many pods it should have.", ({ spec }) => spec.replicas),
  countColumn("Current", "How many pods it has.", ({ status }) => status.replicas),
  countColumn("Ready", "How many of its pods are ready.", ({ status }) => status.readyReplicas),
];

export const replicaSetKind: Kind<ReplicaSet> = {
  resource: ReplicaSets,
  shortNames: ["rs"],
  categories: ["all"],

  setDefaults({ spec }) {
    spec.replicas ??= 1;
    defaultPodSpec(spec.template.spec);
  },
  validate(set, root) {
    if ((set.spec.replicas ?? 0) < 0)
      root.at("spec").at("replicas").invalid(set.spec.replicas, "must not be negative");
    validateWorkload(set, root.at("spec"));
  },
  validateUpdate: validateSelectorKept,

  desiredState: ({ spec }) => spec,
  status: {},
  scaleSelector: selectorText,
  selectableFields: { "status.replicas": ({ status }) => String(status.replicas) },
  columns: [nameColumn, ...REPLICA_COLUMNS, ageColumn, ...WORKLOAD_COLUMNS],
};
