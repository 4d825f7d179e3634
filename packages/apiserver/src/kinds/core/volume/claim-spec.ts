import {
  checkDnsSubdomain,
  type PersistentVolumeClaimSpec,
  type TypedObjectReference,
  checkDnsLabel,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { validateLabelSelector } from "../../../validation/label-selector";
import { requireKeys, validateOneOf, validatePositive } from "../../../validation/rules";

const ACCESS_MODES = ["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];

/** Of a PersistentVolumeClaim, or of a template for one. */
export function validateClaimSpec(spec: PersistentVolumeClaimSpec, field: Field): void {
  validateAccessModes(spec.accessModes, field.at("accessModes"));
  validateLabelSelector(spec.selector, field.at("selector"));
  const storage = spec.resources?.requests?.storage;
  if (storage) validatePositive(storage, field.at("resources").key("storage"));
  else field.at("resources").key("storage").required();
  for (const key of ["storageClassName", "volumeAttributesClassName"] as const) {
    if (spec[key]) field.at(key).check(spec[key], checkDnsSubdomain);
  }
  validateOneOf(spec.volumeMode, ["Block", "Filesystem"], field.at("volumeMode"));
  validateDataSources(spec, field);
}

export function validateAccessModes(modes: readonly string[] | undefined, field: Field): void {
  if (!modes) {
    field.required("at least one access mode");
    return;
  }
  for (const mode of modes) validateOneOf(mode, ACCESS_MODES, field);
  if (
    modes.includes("ReadWriteOncePod") &&
    modes.some((mode) => mode !== "ReadWriteOncePod" && ACCESS_MODES.includes(mode))
  ) {
    field.forbidden("ReadWriteOncePod may not be used with other access modes");
  }
}

function validateDataSources({ dataSource, dataSourceRef }: PersistentVolumeClaimSpec, field: Field): void {
  if (dataSource) validateDataSource(dataSource, field.at("dataSource"));
  if (dataSourceRef) validateDataSource(dataSourceRef, field.at("dataSourceRef"));
  if (!dataSource || !dataSourceRef) return;
  if (dataSourceRef.namespace)
    field.invalid(dataSource, "may not have a dataSource when dataSourceRef names a namespace");
  else if ((["apiGroup", "kind", "name"] as const).some((key) => dataSource[key] !== dataSourceRef[key])) {
    field.invalid(dataSource, "dataSource must match dataSourceRef");
  }
}

function validateDataSource(source: TypedObjectReference, field: Field): void {
  const { apiGroup, kind, namespace } = source;
  requireKeys(source, ["name", "kind"], field);
  if (apiGroup) field.at("apiGroup").check(apiGroup, checkDnsSubdomain);
  else if (kind !== "PersistentVolumeClaim")
    field.invalid(kind, "must be a PersistentVolumeClaim, or have an apiGroup");
  if (namespace) field.at("namespace").check(namespace, checkDnsLabel);
}
