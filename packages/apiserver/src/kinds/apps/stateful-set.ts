import {
  checkDnsLabel,
  jsonEqual,
  type StatefulSet,
  StatefulSets,
  type StatefulSetSpec,
  type StatefulSetUpdateStrategy,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { eachItem, validateNotNegative, validateOneOf } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import { validateClaimSpec } from "../core/volume/claim-spec";
import type { Kind } from "../kind";
import { containerColumns, defaultTemplate } from "../pod/template";
import { defaultClaimSpec } from "../pod/volume-defaults";
import { READINESS_PARTS, validateCollisionCount, validateCounts } from "./counts";
import { readyColumn, selectorText, validateWorkload, workloadWarnings } from "./workload";

const FIXED = ["selector", "serviceName", "volumeClaimTemplates", "podManagementPolicy"] as const;

export const statefulSetKind: Kind<StatefulSet> = {
  resource: StatefulSets,
  shortNames: ["sts"],
  categories: ["all"],
  // Its name becomes part of host names.
  checkName: checkDnsLabel,

  setDefaults: ({ spec }) => defaultSpec(spec),
  validate({ spec }, root) {
    const field = root.at("spec");
    validateWorkload({ spec: withClaimedVolumes(spec) }, field);
    validatePolicies(spec, field);
    validateStrategy(spec.updateStrategy ?? {}, field.at("updateStrategy"));
    validateNotNegative(spec.ordinals?.start, field.at("ordinals").at("start"));
  },
  validateCreate({ spec }, root) {
    const field = root.at("spec");
    if (spec.serviceName) field.at("serviceName").check(spec.serviceName, checkDnsLabel);
    eachItem(spec.volumeClaimTemplates, field.at("volumeClaimTemplates"), (claim, at) =>
      validateClaimSpec(claim.spec, at.at("spec")),
    );
  },
  validateUpdate({ spec }, old, root) {
    const changed = FIXED.filter((key) => !jsonEqual(spec[key], old.spec[key]));
    if (changed.length > 0)
      root.at("spec").forbidden(`updates to a StatefulSet may not change ${changed.join(", ")}`);
  },
  warnings: workloadWarnings,

  desiredState: ({ spec }) => spec,
  status: {
    validate(set, old, root) {
      validateCounts(
        set.status,
        [["currentReplicas", "replicas"], ["updatedReplicas", "replicas"], ...READINESS_PARTS],
        root,
      );
      validateCollisionCount(set, old, root);
    },
  },
  scaleSelector: selectorText,
  columns: [
    nameColumn,
    readyColumn(),
    ageColumn,
    ...containerColumns<StatefulSet>(({ spec }) => spec.template),
  ],
};

function defaultSpec(spec: StatefulSetSpec): void {
  spec.replicas ??= 1;
  spec.revisionHistoryLimit ??= 10;
  spec.podManagementPolicy ??= "OrderedReady";
  spec.persistentVolumeClaimRetentionPolicy = {
    whenDeleted: "Retain",
    whenScaled: "Retain",
    ...spec.persistentVolumeClaimRetentionPolicy,
  };
  if (!spec.updateStrategy?.type)
    spec.updateStrategy = { type: "RollingUpdate", rollingUpdate: {}, ...spec.updateStrategy };
  const { type, rollingUpdate } = spec.updateStrategy;
  if (type === "RollingUpdate" && rollingUpdate) rollingUpdate.partition ??= 0;
  // Its feature is switched off in Kubernetes 1.34.
  delete rollingUpdate?.maxUnavailable;
  defaultTemplate(spec.template);
  for (const claim of spec.volumeClaimTemplates ?? []) {
    claim.apiVersion = "v1";
    claim.kind = "PersistentVolumeClaim";
    claim.status.phase ??= "Pending";
    defaultClaimSpec(claim.spec);
  }
}

/** Its pods get a volume for each claim, in place of any that has the same name. */
function withClaimedVolumes(spec: StatefulSetSpec): StatefulSetSpec {
  const { template, volumeClaimTemplates = [] } = spec;
  const names = new Set(
    volumeClaimTemplates.map(({ metadata }: { metadata: { name?: string } }) => metadata.name ?? ""),
  );
  const claimed = [...names].map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));
  const volumes = [...claimed, ...(template.spec.volumes ?? []).filter(({ name }) => !names.has(name))];
  return { ...spec, template: { ...template, spec: { ...template.spec, volumes } } };
}

function validatePolicies(spec: StatefulSetSpec, field: Field): void {
  const { podManagementPolicy = "", persistentVolumeClaimRetentionPolicy: retention } = spec;
  if (!["OrderedReady", "Parallel"].includes(podManagementPolicy))
    field.at("podManagementPolicy").invalid(podManagementPolicy, "must be OrderedReady or Parallel");
  for (const key of ["whenDeleted", "whenScaled"] as const) {
    validateOneOf(
      retention?.[key],
      ["Retain", "Delete"],
      field.at("persistentVolumeClaimRetentionPolicy").at(key),
    );
  }
}

function validateStrategy(strategy: StatefulSetUpdateStrategy, field: Field): void {
  const { type, rollingUpdate } = strategy;
  if (type === "RollingUpdate")
    validateNotNegative(rollingUpdate?.partition, field.at("rollingUpdate").at("partition"));
  else if (type !== "OnDelete") field.invalid(strategy, "its type must be RollingUpdate or OnDelete");
  else if (rollingUpdate)
    field.at("rollingUpdate").invalid(rollingUpdate, "is only for the type RollingUpdate");
}
