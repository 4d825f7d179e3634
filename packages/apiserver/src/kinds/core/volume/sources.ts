// The storage behind a PersistentVolume. Most sources are those of a pod's volumes, with namespaced secrets.
import {
  checkDnsLabel,
  checkDnsSubdomain,
  type CSIPersistentVolumeSource,
  type PersistentVolumeSpec,
  type SecretReference,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { keysSet, requireKeys, requireText } from "../../../validation/rules";
import { checkNoBacksteps } from "../../pod/spec/paths";
import { NAMES_IN_ERRORS, SOURCES } from "../../pod/spec/volumes";
import { SOURCE_DEFAULTS } from "../../pod/volume-defaults";
import { validateDriverName } from "../../storage/parameters";

/** Of several, the first in this order is taken for the one that was meant. */
export const SOURCE_NAMES = [
  "hostPath",
  "gcePersistentDisk",
  "awsElasticBlockStore",
  "glusterfs",
  "flocker",
  "nfs",
  "rbd",
  "quobyte",
  "cephfs",
  "iscsi",
  "cinder",
  "fc",
  "flexVolume",
  "azureFile",
  "vsphereVolume",
  "photonPersistentDisk",
  "portworxVolume",
  "azureDisk",
  "scaleIO",
  "local",
  "storageos",
  "csi",
] as const;

const CSI_SECRETS = [
  "controllerPublishSecretRef",
  "controllerExpandSecretRef",
  "nodePublishSecretRef",
  "nodeExpandSecretRef",
] as const;

export function defaultSources(spec: PersistentVolumeSpec): void {
  for (const name of keysSet(spec, SOURCE_NAMES)) {
    if (name !== "local") Object.assign(spec, { [name]: { ...SOURCE_DEFAULTS[name], ...spec[name] } });
  }
}

export function validateSources(spec: PersistentVolumeSpec, field: Field, volumeName: string): void {
  const [name, ...others] = keysSet(spec, SOURCE_NAMES);
  if (!name) {
    field.required("must specify a volume type");
    return;
  }
  for (const other of others) field.at(other).forbidden("may not specify more than 1 volume type");
  if (name === "local") {
    if (!spec.nodeAffinity) field.at("nodeAffinity").required("a local volume must say on which node it is");
    requireText(spec.local?.path, field.at(name).at("path"), checkNoBacksteps);
    return;
  }
  const at = field.at(NAMES_IN_ERRORS[name] ?? name);
  if (name === "csi" && spec.csi) {
    validateCsi(spec.csi, at);
    return;
  }
  SOURCES[name]?.(spec[name] as never, at, volumeName);

  if (name === "cinder" || name === "storageos") {
    const secret: SecretReference | undefined = spec[name]?.secretRef;
    if (secret) requireKeys(secret, ["namespace"], at.at("secretRef"));
  }
  if (spec.iscsi?.secretRef) requireKeys(spec.iscsi.secretRef, ["name"], at.at("secretRef"));
  if (spec.azureFile?.secretNamespace === "") at.at("secretNamespace").required();
  const endpointsNamespace = spec.glusterfs?.endpointsNamespace;
  if (endpointsNamespace !== undefined) at.at("endpointsNamespace").check(endpointsNamespace, checkDnsLabel);
}

function validateCsi(csi: CSIPersistentVolumeSource, field: Field): void {
  validateDriverName(csi.driver, field.at("driver"));
  requireKeys(csi, ["volumeHandle"], field);
  for (const key of keysSet(csi, CSI_SECRETS)) {
    requireText(csi[key]?.name, field.at(key).at("name"), checkDnsSubdomain);
    requireText(csi[key]?.namespace, field.at(key).at("namespace"), checkDnsLabel);
  }
}
