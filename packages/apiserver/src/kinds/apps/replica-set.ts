import { type ReplicaSet, ReplicaSets, type ReplicationControllerStatus } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { ageColumn, nameColumn } from "../columns";
import type { Column, Kind } from "../kind";
import { defaultTemplate } from "../pod/template";
import { READINESS_PARTS, validateCounts } from "./counts";
import {
  countColumn,
  selectorText,
  validateSelectorKept,
  validateWorkload,
  WORKLOAD_COLUMNS,
  workloadWarnings,
} from "./workload";

/** A ReplicaSet, or its forerunner the ReplicationController. */
interface Replicated {
  spec: { replicas?: number };
  status: ReplicationControllerStatus;
}

export const REPLICA_COLUMNS: readonly Column<Replicated>[] = [
  countColumn("Desired", "How many pods it should have.", ({ spec }) => spec.replicas),
  countColumn("Current", "How many pods it has.", ({ status }) => status.replicas),
  countColumn("Ready", "How many of its pods are ready.", ({ status }) => status.readyReplicas),
];

export function validateReplicaCounts({ status }: Replicated, _old: Replicated, root: Field): void {
  validateCounts(status, [["fullyLabeledReplicas", "replicas"], ...READINESS_PARTS], root);
}

export const replicaSetKind: Kind<ReplicaSet> = {
  resource: ReplicaSets,
  shortNames: ["rs"],
  categories: ["all"],

  setDefaults({ spec, status }) {
    spec.replicas ??= 1;
    defaultTemplate(spec.template);
    // Its feature is switched off in Kubernetes 1.34.
    delete status.terminatingReplicas;
  },
  validate(set, root) {
    validateWorkload(set, root.at("spec"));
  },
  validateUpdate: validateSelectorKept,
  warnings: workloadWarnings,

  desiredState: ({ spec }) => spec,
  status: { validate: validateReplicaCounts },
  scaleSelector: selectorText,
  selectableFields: { "status.replicas": ({ status }) => String(status.replicas) },
  columns: [nameColumn, ...REPLICA_COLUMNS, ageColumn, ...WORKLOAD_COLUMNS],
};
