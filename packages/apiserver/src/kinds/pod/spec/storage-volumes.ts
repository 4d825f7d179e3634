// Volumes on storage systems. No agent of Reddwarf's mounts them, but a kubelet that joins the cluster may.
import { checkDnsLabel, checkDnsSubdomain, type SyntaxCheck, syntaxCheck } from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import {
  requireKeys,
  requireText,
  validateOneOf,
  validateRange,
  validateText,
} from "../../../validation/rules";
import { checkDescendingPath } from "./paths";
import type { SourceRules } from "./volumes";

const UNIT_MAX = 255;
const CSI_DRIVER_LENGTH_MAX = 63;
const ISCSI_NAME_LENGTH_MAX = 64;
const QUOBYTE_TENANT_LENGTH_MAX = 64;

const checkIscsiName = syntaxCheck(
  /^(iqn\.\d{4}-\d\d\.[-.A-Za-z\d]+:[^,;*&$|\s]+|eui.[A-Za-z\d]{16}|naa.[A-Za-z\d]{32})$/,
  Infinity,
  "must be an iSCSI name in the form iqn, eui or naa",
);
const checkAbsolutePath: SyntaxCheck = (path) =>
  path.startsWith("/") ? undefined : "must be an absolute path";
const checkAddresses: SyntaxCheck = (list) =>
  list.split(",").every((address) => /^(\[[^\]]*\]|[^:]*):[^:]*$/.test(address))
    ? undefined
    : "must be host:port, or several with commas between them";

const needs =
  <Key extends string>(...keys: Key[]) =>
  (source: Partial<Record<Key, unknown>>, field: Field) =>
    requireKeys(source, keys, field);

function requireNamed(ref: { name?: string } | undefined, field: Field): void {
  if (ref) requireKeys(ref, ["name"], field);
}

export const STORAGE_SOURCES: SourceRules = {
  gitRepo(source, field) {
    requireKeys(source, ["repository"], field);
    validateText(source.directory, field.at("directory"), checkDescendingPath);
  },
  gcePersistentDisk(source, field) {
    requireKeys(source, ["pdName"], field);
    validateRange(source.partition, 0, UNIT_MAX, field.at("partition"));
  },
  awsElasticBlockStore(source, field) {
    requireKeys(source, ["volumeID"], field);
    validateRange(source.partition, 0, UNIT_MAX, field.at("partition"));
  },
  nfs(source, field) {
    requireKeys(source, ["server", "path"], field);
    field.at("path").check(source.path, checkAbsolutePath);
  },
  iscsi(source, field, volumeName) {
    requireKeys(source, ["targetPortal"], field);
    requireText(source.iqn, field.at("iqn"), checkIscsiName);
    validateRange(source.lun, 0, UNIT_MAX, field.at("lun"));
    if (source.chapAuthDiscovery || source.chapAuthSession) requireKeys(source, ["secretRef"], field);
    validateText(source.initiatorName, field.at("initiatorname"), checkIscsiName);
    if (
      source.initiatorName !== undefined &&
      `${volumeName}:${source.targetPortal}`.length > ISCSI_NAME_LENGTH_MAX
    ) {
      field
        .at("targetPortal")
        .invalid(
          source.targetPortal,
          `must fit in ${ISCSI_NAME_LENGTH_MAX} characters together with the volume's name`,
        );
    }
  },
  glusterfs: needs("endpoints", "path"),
  flocker({ datasetName, datasetUUID }, field) {
    if (!datasetName && !datasetUUID) field.required("needs datasetName or datasetUUID");
    if (datasetName && datasetUUID)
      field.invalid(datasetName, "cannot have both datasetName and datasetUUID");
    if (datasetName?.includes("/")) field.at("datasetName").invalid(datasetName, "must not contain '/'");
  },
  rbd: needs("monitors", "image"),
  cinder(source, field) {
    requireKeys(source, ["volumeID"], field);
    requireNamed(source.secretRef, field.at("secretRef"));
  },
  cephfs: needs("monitors"),
  quobyte(source, field) {
    requireKeys(source, ["registry", "volume"], field);
    if ((source.tenant?.length ?? 0) > QUOBYTE_TENANT_LENGTH_MAX)
      field.at("tenant").required(`must be no more than ${QUOBYTE_TENANT_LENGTH_MAX} characters`);
    else if (source.registry) field.at("registry").check(source.registry, checkAddresses);
  },
  fc({ targetWWNs, wwids, lun }, field) {
    if (!targetWWNs && !wwids) field.at("targetWWNs").required("needs targetWWNs or wwids");
    if (targetWWNs && wwids)
      field.at("targetWWNs").invalid(targetWWNs, "cannot be given together with wwids");
    if (targetWWNs && lun === undefined) field.at("lun").required("targetWWNs needs it");
    if (targetWWNs) validateRange(lun, 0, UNIT_MAX, field.at("lun"));
  },
  flexVolume(source, field) {
    requireKeys(source, ["driver"], field);
    for (const key of Object.keys(source.options ?? {})) {
      if (/^([^/]*\.)?(kubernetes|k8s)\.io(\/|$)/i.test(key))
        field.at("options").key(key).invalid(key, "the domains kubernetes.io and k8s.io are reserved");
    }
  },
  azureFile: needs("secretName", "shareName"),
  vsphereVolume: needs("volumePath"),
  photonPersistentDisk: needs("pdID"),
  portworxVolume: needs("volumeID"),
  azureDisk(source, field) {
    requireKeys(source, ["diskName", "diskURI"], field);
    validateOneOf(source.cachingMode, ["None", "ReadOnly", "ReadWrite"], field.at("cachingMode"));
    validateOneOf(source.kind, ["Dedicated", "Managed", "Shared"], field.at("kind"));
    const start = source.kind === "Managed" ? "/subscriptions/" : "https://";
    if (!source.diskURI.startsWith(start)) field.at("diskURI").notSupported(source.diskURI, [`${start}...`]);
  },
  storageos({ volumeName, volumeNamespace, secretRef }, field) {
    requireText(volumeName, field.at("volumeName"), checkDnsLabel);
    validateText(volumeNamespace, field.at("volumeNamespace"), checkDnsLabel);
    requireNamed(secretRef, field.at("secretRef"));
  },
  scaleIO: needs("gateway", "system", "volumeName"),
  csi({ driver, nodePublishSecretRef }, field) {
    if (!driver) field.at("driver").required();
    field.at("driver").check(driver.toLowerCase(), checkDnsSubdomain);
    if (driver.length > CSI_DRIVER_LENGTH_MAX) field.at("driver").tooLong(CSI_DRIVER_LENGTH_MAX);
    requireNamed(nodePublishSecretRef, field.at("nodePublishSecretRef"));
    validateText(nodePublishSecretRef?.name, field.at("name"), checkDnsSubdomain);
  },
};
