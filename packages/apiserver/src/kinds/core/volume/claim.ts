import {
  checkQualifiedName,
  cloneJson,
  jsonEqual,
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  type PersistentVolumeClaimSpec,
  PROVISIONING_NODE_FIELD,
  provisioningNodeOfClaim,
  Quantity,
  STORAGE_CLASS_ANNOTATION,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { isExtendedResource } from "../../../validation/resource-lists";
import { validateImmutable, validateNotNegative, validateOneOf } from "../../../validation/rules";
import { ageColumn, nameColumn } from "../../columns";
import type { Kind } from "../../kind";
import { roundToMillis } from "../../pod/resource-defaults";
import { fractionWarnings } from "../../pod/warnings";
import { validateClaimSpec } from "./claim-spec";
import { defaultClaimSpec } from "../../pod/volume-defaults";
import { accessModesCell, CLASS_COLUMNS, phaseColumn, volumeModeColumn } from "./columns";

const PLAIN_SOURCES = ["/PersistentVolumeClaim", "snapshot.storage.k8s.io/VolumeSnapshot"];
const RESIZE_STATES = [
  "ControllerResizeInProgress",
  "ControllerResizeInfeasible",
  "NodeResizeInProgress",
  "NodeResizeInfeasible",
  "NodeResizePending",
];

export const persistentVolumeClaimKind: Kind<PersistentVolumeClaim> = {
  resource: PersistentVolumeClaims,
  shortNames: ["pvc"],
  returnsDeleted: true,
  selectableFields: { [PROVISIONING_NODE_FIELD]: provisioningNodeOfClaim },

  setDefaults({ spec, status }) {
    defaultClaimSpec(spec);
    status.phase ??= "Pending";
    [status.capacity, status.allocatedResources].forEach(roundToMillis);
  },
  prepareCreate({ spec, status }) {
    status.phase = "Pending";
    mirrorDataSource(spec);
  },
  prepareUpdate: ({ spec }, old) => mirrorDataSource(spec, old.spec),
  validate: ({ spec }, root) => validateClaimSpec(spec, root.at("spec")),
  warnings: ({ spec }) => fractionWarnings(spec.resources, ["storage"]).map((warning) => `spec.${warning}`),
  validateUpdate(claim, old, root) {
    validateSpecKept(claim, old, root);
    validateSize(claim, old, root.at("spec").at("resources").at("requests").at("storage"));
    validateImmutable(claim.spec, old.spec, ["volumeMode"], root);
    if (
      old.status.currentVolumeAttributesClassName !== undefined &&
      old.spec.volumeAttributesClassName &&
      !claim.spec.volumeAttributesClassName
    ) {
      root.at("spec").at("volumeAttributesClassName").forbidden("may not be unset once it has been applied");
    }
  },

  status: { validate: validateStatus },

  columns: [
    nameColumn,
    phaseColumn,
    {
      name: "Volume",
      description: "The volume that it is bound to.",
      cell: ({ spec }) => spec.volumeName ?? "",
    },
    {
      name: "Capacity",
      description: "The size of that volume.",
      cell: ({ spec, status }) => (spec.volumeName ? (status.capacity?.storage ?? "0") : ""),
    },
    {
      name: "Access Modes",
      description: "How that volume can be mounted.",
      cell: ({ spec, status }) => (spec.volumeName ? accessModesCell(status.accessModes) : ""),
    },
    ...CLASS_COLUMNS,
    ageColumn,
    volumeModeColumn,
  ],
};

/** The two fields say the same, but alone the older one can name only a claim or a snapshot. */
function mirrorDataSource(spec: PersistentVolumeClaimSpec, old?: PersistentVolumeClaimSpec): void {
  // Sources in other namespaces are an alpha feature, whose reference Kubernetes 1.34 drops too.
  if (spec.dataSourceRef?.namespace && !old?.dataSourceRef) spec.dataSourceRef = undefined;
  const { dataSource, dataSourceRef } = spec;
  const type = `${dataSource?.apiGroup ?? ""}/${dataSource?.kind ?? ""}`;
  if (dataSourceRef) {
    const { apiGroup, kind, name } = dataSourceRef;
    spec.dataSource ??= { apiGroup, kind, name };
  } else if (old?.dataSource ?? PLAIN_SOURCES.includes(type)) {
    spec.dataSourceRef = dataSource;
  } else {
    spec.dataSource = undefined;
  }
}

function validateSpecKept(
  { metadata, spec, status }: PersistentVolumeClaim,
  old: PersistentVolumeClaim,
  root: Field,
): void {
  const [annotated, oldAnnotated] = [metadata, old.metadata].map(
    ({ annotations }) => annotations?.[STORAGE_CLASS_ANNOTATION],
  );
  // A class can be given to a claim that has none, and can move from the old annotation to the field.
  const gainsClass =
    old.spec.storageClassName === undefined &&
    spec.storageClassName !== undefined &&
    (oldAnnotated ?? spec.storageClassName) === spec.storageClassName;
  const dropsAnnotation = gainsClass && annotated === undefined;
  if (!dropsAnnotation && (annotated ?? "") !== (oldAnnotated ?? "")) {
    root
      .at("metadata")
      .at("annotations")
      .at(STORAGE_CLASS_ANNOTATION)
      .invalid(annotated ?? "", "field is immutable");
  }
  const allowed = cloneJson(old.spec);
  allowed.volumeName ??= spec.volumeName;
  if (gainsClass) allowed.storageClassName = spec.storageClassName;
  if (status.phase === "Bound") {
    allowed.volumeAttributesClassName = spec.volumeAttributesClassName;
    const storage = spec.resources?.requests?.storage;
    if (storage && allowed.resources?.requests) allowed.resources.requests.storage = storage;
  }
  if (!jsonEqual(inBaseUnits(spec), inBaseUnits(allowed))) {
    root
      .at("spec")
      .forbidden(
        "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims",
      );
  }
}

/** 1Gi and 1073741824 are the same request. */
function inBaseUnits({ resources, ...rest }: PersistentVolumeClaimSpec): object {
  const exact = (amounts = {}) =>
    Object.entries<string>(amounts).map(([name, amount]) => [name, String(Quantity.parse(amount).nanos)]);
  return { ...rest, limits: exact(resources?.limits), requests: exact(resources?.requests) };
}

/** A request can come down again, after a resize that failed, but not to the size that the volume has. */
function validateSize({ spec }: PersistentVolumeClaim, old: PersistentVolumeClaim, field: Field): void {
  const sizeIn = (amounts: Record<string, string> | undefined) => Quantity.parse(amounts?.storage ?? 0);
  const size = sizeIn(spec.resources?.requests);
  if (
    size.compare(sizeIn(old.spec.resources?.requests)) < 0 &&
    size.compare(sizeIn(old.status.capacity)) <= 0
  ) {
    field.forbidden("may not be less than status.capacity");
  }
}

function validateStatus({ status }: PersistentVolumeClaim, _old: unknown, root: Field): void {
  const field = root.at("status");
  for (const [name, amount] of Object.entries(status.capacity ?? {}))
    validateNotNegative(amount, field.at("capacity").key(name));
  for (const [name, amount] of Object.entries(status.allocatedResources ?? {})) {
    validateClaimedResource(name, field.at("allocatedResources"));
    validateNotNegative(amount, field.at("allocatedResources").key(name));
  }
  for (const [name, state] of Object.entries(status.allocatedResourceStatuses ?? {})) {
    validateClaimedResource(name, field.at("allocatedResourceStatuses"));
    validateOneOf(state, RESIZE_STATES, field.at("allocatedResourceStatuses"));
  }
}

function validateClaimedResource(name: string, field: Field): void {
  if (checkQualifiedName(name)) field.check(name, checkQualifiedName);
  else if (!isExtendedResource(name)) validateOneOf(name, ["storage"], field);
}
