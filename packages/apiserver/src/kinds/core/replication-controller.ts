import { type ReplicationController, ReplicationControllers } from "@reddwarf/core";
import { validateNotNegative } from "../../validation/rules";
import { REPLICA_COLUMNS, validateReplicaCounts } from "../apps/replica-set";
import { selectorColumn, validateLastingTemplate, validateSelects } from "../apps/workload";
import { ageColumn, formatSelector, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { containerColumns, defaultTemplate } from "../pod/template";
import { podSpecWarnings } from "../pod/warnings";

export const replicationControllerKind: Kind<ReplicationController> = {
  resource: ReplicationControllers,
  shortNames: ["rc"],
  categories: ["all"],
  orphansByDefault: true,

  setDefaults({ metadata, spec }) {
    const labels = spec.template?.metadata?.labels;
    spec.replicas ??= 1;
    spec.selector ??= labels && { ...labels };
    metadata.labels ??= labels && { ...labels };
    if (spec.template) defaultTemplate(spec.template);
  },
  validate({ spec }, root) {
    const field = root.at("spec");
    for (const key of ["replicas", "minReadySeconds"] as const) validateNotNegative(spec[key], field.at(key));
    if (!spec.selector) field.at("selector").required();
    if (!spec.template) {
      field.at("template").required();
      return;
    }
    validateSelects({ matchLabels: spec.selector }, spec.template, field.at("template"));
    validateLastingTemplate(spec.template, field.at("template"));
  },
  warnings: ({ spec }) => (spec.template ? podSpecWarnings(spec.template.spec, "spec.template.spec") : []),

  desiredState: ({ spec }) => spec,
  status: { validate: validateReplicaCounts },
  scaleSelector: ({ spec }) => formatSelector({ matchLabels: spec.selector }),
  selectableFields: { "status.replicas": ({ status }) => String(status.replicas) },
  columns: [
    nameColumn,
    ...REPLICA_COLUMNS,
    ageColumn,
    ...containerColumns<ReplicationController>(({ spec }) => spec.template),
    selectorColumn(({ spec }) => ({ matchLabels: spec.selector })),
  ],
};
