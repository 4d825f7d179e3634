import { checkDnsLabel, checkDnsSubdomain, type Volume } from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { eachItem, requireKeys, validateOneOf } from "../../../validation/rules";
import { sourcesOf, type VolumeSourceName } from "../volume-defaults";
import { validateClaimTemplate } from "./claim-template";
import { FILE_SOURCES } from "./file-volumes";
import { checkNoBacksteps } from "./paths";
import { STORAGE_SOURCES } from "./storage-volumes";

export type SourceRules = {
  readonly [Name in VolumeSourceName]?: (
    source: NonNullable<Volume[Name]>,
    field: Field,
    volumeName: string,
  ) => void;
};

const HOST_PATH_TYPES = [
  "",
  "BlockDevice",
  "CharDevice",
  "Directory",
  "DirectoryOrCreate",
  "File",
  "FileOrCreate",
  "Socket",
];

export const SOURCES: SourceRules = {
  emptyDir({ sizeLimit }, field) {
    if (sizeLimit?.startsWith("-")) field.at("sizeLimit").forbidden("must not be negative");
  },
  hostPath({ path, type }, field) {
    if (!path) {
      field.at("path").required();
      return;
    }
    field.at("path").check(path, checkNoBacksteps);
    validateOneOf(type, HOST_PATH_TYPES, field.at("type"));
  },
  persistentVolumeClaim: (source, field) => requireKeys(source, ["claimName"], field),
  ...FILE_SOURCES,
  ...STORAGE_SOURCES,
  ephemeral({ volumeClaimTemplate }, field) {
    if (volumeClaimTemplate) validateClaimTemplate(volumeClaimTemplate, field.at("volumeClaimTemplate"));
    else field.at("volumeClaimTemplate").required();
  },
};

/** Where Kubernetes' errors have another name for a source than its objects do. */
export const NAMES_IN_ERRORS: Partial<Record<VolumeSourceName, string>> = {
  gcePersistentDisk: "persistentDisk",
};

/** Returns the valid ones by name. */
export function validateVolumes(
  volumes: readonly Volume[] | undefined,
  field: Field,
  podName?: string,
): Map<string, Volume> {
  const valid = new Map<string, Volume>();
  eachItem(volumes, field, (volume, at) => {
    const { name } = volume;
    const problemsBefore = field.problemCount;
    validateSource(volume, at);
    if (!name) at.at("name").required();
    else at.at("name").check(name, checkDnsLabel);
    if (valid.has(name)) at.at("name").duplicate(name);
    if (field.problemCount === problemsBefore) valid.set(name, volume);
  });
  if (podName && volumes?.some(({ ephemeral }) => ephemeral)) validateClaimNames(volumes, podName, field);
  return valid;
}

function validateSource(volume: Volume, field: Field): void {
  const [name, ...others] = sourcesOf(volume);
  if (!name) {
    field.required("must specify a volume type");
    return;
  }
  for (const other of others) field.at(other).forbidden("may not specify more than 1 volume type");
  SOURCES[name]?.(volume[name] as never, field.at(NAMES_IN_ERRORS[name] ?? name), volume.name);
}

/** An ephemeral volume gets a claim that is named after the pod and the volume. */
function validateClaimNames(volumes: readonly Volume[], podName: string, field: Field): void {
  const claimOf = ({ name }: Volume) => `${podName}-${name}`;
  const made = new Set(volumes.filter(({ ephemeral }) => ephemeral).map(claimOf));
  eachItem(volumes, field, (volume, at) => {
    const problem = volume.ephemeral && volume.name && checkDnsSubdomain(claimOf(volume));
    if (problem) at.at("name").invalid(volume.name, `the name of its claim, ${claimOf(volume)}, ${problem}`);
    const claimName = volume.persistentVolumeClaim?.claimName;
    if (claimName && made.has(claimName))
      at.at("persistentVolumeClaim").at("claimName").invalid(claimName, "belongs to an ephemeral volume");
  });
}
