import {
  type ResourceClaimTemplate,
  ResourceClaimTemplates,
  type ResourceV1ResourceClaim,
  ResourceV1ResourceClaims,
} from "@reddwarf/core";
import { validateImmutable } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import { ALL_METADATA, type Kind } from "../kind";
import { validateTemplateMetadata } from "../pod/spec/claim-template";
import { defaultDeviceClaim, validateDeviceClaim } from "./claim-spec";
import { prepareClaimStatus, validateClaimStatus } from "./claim-status";

export const resourceClaimKind: Kind<ResourceV1ResourceClaim> = {
  resource: ResourceV1ResourceClaims,
  returnsDeleted: true,

  setDefaults: ({ spec }) => defaultDeviceClaim(spec),
  validate: ({ spec }, root) => validateDeviceClaim(spec, root.at("spec")),
  validateUpdate: (claim, old, root) => validateImmutable(claim, old, ["spec"], root),

  status: { keptMetadata: ALL_METADATA, prepare: prepareClaimStatus, validate: validateClaimStatus },
  columns: [
    nameColumn,
    { name: "State", description: "Whether it has devices, and consumers.", cell: stateOf },
    ageColumn,
  ],
};

export const resourceClaimTemplateKind: Kind<ResourceClaimTemplate> = {
  resource: ResourceClaimTemplates,
  returnsDeleted: true,

  setDefaults: ({ spec }) => defaultDeviceClaim(spec.spec),
  validate({ spec: { metadata, spec } }, root) {
    const field = root.at("spec");
    validateTemplateMetadata(metadata, field.at("metadata"));
    validateDeviceClaim(spec, field.at("spec"));
  },
  validateUpdate: (template, old, root) => validateImmutable(template, old, ["spec"], root),

  columns: [nameColumn, ageColumn],
};

function stateOf({ metadata, status }: ResourceV1ResourceClaim): string {
  const states = [
    metadata.deletionTimestamp && "deleted",
    status.allocation && "allocated",
    status.reservedFor && "reserved",
  ];
  return states.filter(Boolean).join() || "pending";
}
