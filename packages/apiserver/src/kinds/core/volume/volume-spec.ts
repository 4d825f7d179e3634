import { posix } from "node:path";
import { checkDnsSubdomain, type PersistentVolumeSpec } from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { requireText, validateOneOf, validatePositive, validateText } from "../../../validation/rules";
import { validateNodeSelector } from "../../pod/spec/affinity";
import { validateAccessModes } from "./claim-spec";
import { validateSources } from "./sources";

export function validateVolumeSpec(spec: PersistentVolumeSpec, field: Field, volumeName: string): void {
  const { capacity = {}, persistentVolumeReclaimPolicy: policy, nodeAffinity, hostPath } = spec;
  validateAccessModes(spec.accessModes, field.at("accessModes"));
  if (!spec.capacity) field.at("capacity").required();
  if (Object.keys(capacity).join() !== "storage") field.at("capacity").notSupported(capacity, ["storage"]);
  for (const [name, amount] of Object.entries(capacity))
    validatePositive(amount, field.at("capacity").key(name));
  validateOneOf(policy, ["Delete", "Recycle", "Retain"], field.at("persistentVolumeReclaimPolicy"));
  if (hostPath && posix.normalize(hostPath.path) === "/" && policy === "Recycle") {
    field.at("persistentVolumeReclaimPolicy").forbidden("may not be Recycle for the host's root");
  }
  if (nodeAffinity?.required)
    validateNodeSelector(nodeAffinity.required, field.at("nodeAffinity").at("required"));
  else if (nodeAffinity) field.at("nodeAffinity").at("required").required();

  validateSources(spec, field, volumeName);
  validateText(spec.storageClassName, field.at("storageClassName"), checkDnsSubdomain);
  validateOneOf(spec.volumeMode, ["Block", "Filesystem"], field.at("volumeMode"));
  if (spec.volumeAttributesClassName === undefined) return;
  requireText(spec.volumeAttributesClassName, field.at("volumeAttributesClassName"), checkDnsSubdomain);
  if (!spec.csi) field.at("csi").required("only a CSI volume can have a volumeAttributesClassName");
}

/** A volume that a pod declares itself, as a VolumeAttachment describes it. */
export function validateInlineVolumeSpec(spec: PersistentVolumeSpec, field: Field): void {
  for (const key of ["claimRef", "capacity", "nodeAffinity", "storageClassName"] as const) {
    if (spec[key]) field.at(key).forbidden("may not be set for an inline volume");
  }
  if (!spec.csi) field.at("csi").required("an inline volume must be a CSI volume");
  validateAccessModes(spec.accessModes, field.at("accessModes"));
  for (const [key, only] of [
    ["persistentVolumeReclaimPolicy", "Retain"],
    ["volumeMode", "Filesystem"],
  ] as const) {
    if ((spec[key] ?? only) !== only) field.at(key).forbidden(`may only be ${only} for an inline volume`);
  }
  validateSources(spec, field, "");
}
