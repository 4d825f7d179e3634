// The volumes whose files the agent writes from API objects.
import type { DownwardAPIVolumeFile, KeyToPath, VolumeProjection } from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import {
  eachItem,
  repeatFinder,
  keysSet,
  requireKeys,
  requireText,
  validateRange,
} from "../../../validation/rules";
import { FILE_FIELD_PATHS, validateFieldRef, validateResourceFieldRef } from "./downward-api";
import { checkFilePath } from "./paths";
import type { SourceRules } from "./volumes";

const TOKEN_SECONDS_MIN = 600;
const TOKEN_SECONDS_MAX = 2 ** 32;
const PROJECTIONS = ["secret", "configMap", "downwardAPI", "serviceAccountToken"] as const;

export const FILE_SOURCES: SourceRules = {
  secret(source, field) {
    requireKeys(source, ["secretName"], field);
    validateMode(source.defaultMode, field.at("defaultMode"));
    eachItem(source.items, field.at("items"), validateKeyFile);
  },
  downwardAPI({ defaultMode, items = [] }, field) {
    validateMode(defaultMode, field.at("defaultMode"));
    for (const file of items) validateDownwardFile(file, field);
  },
  configMap(source, field) {
    requireKeys(source, ["name"], field);
    validateMode(source.defaultMode, field.at("defaultMode"));
    eachItem(source.items, field.at("items"), validateKeyFile);
  },
  projected({ defaultMode, sources }, field) {
    validateMode(defaultMode, field.at("defaultMode"));
    const isRepeat = repeatFinder();
    eachItem(sources, field.at("sources"), (source, at) => {
      validateProjection(source, at);
      if (source.serviceAccountToken)
        requireText(source.serviceAccountToken.path, field.at("path"), checkFilePath);
      for (const { path } of filesOf(source)) {
        if (path && isRepeat(path)) field.invalid(path, "conflicting duplicate paths");
      }
    });
  },
};

function filesOf({ secret, configMap, downwardAPI }: VolumeProjection): { path: string }[] {
  return [...(secret?.items ?? []), ...(configMap?.items ?? []), ...(downwardAPI?.items ?? [])];
}

function validateProjection(source: VolumeProjection, field: Field): void {
  for (const key of ["secret", "configMap"] as const) {
    if (!source[key]) continue;
    requireKeys(source[key], ["name"], field.at(key));
    eachItem(source[key].items, field.at(key).at("items"), validateKeyFile);
  }
  for (const file of source.downwardAPI?.items ?? []) validateDownwardFile(file, field.at("downwardAPI"));
  const lifetime = field.at("serviceAccountToken").at("expirationSeconds");
  validateRange(
    source.serviceAccountToken?.expirationSeconds,
    TOKEN_SECONDS_MIN,
    TOKEN_SECONDS_MAX,
    lifetime,
  );
  if (keysSet(source, PROJECTIONS).length > 1)
    field.forbidden("may not specify more than 1 volume type per source");
}

function validateKeyFile({ key, path, mode }: KeyToPath, field: Field): void {
  if (!key) field.at("key").required();
  requireText(path, field.at("path"), checkFilePath);
  validateMode(mode, field.at("mode"));
}

function validateDownwardFile(
  { path, fieldRef, resourceFieldRef, mode }: DownwardAPIVolumeFile,
  field: Field,
): void {
  requireText(path, field.at("path"), checkFilePath);
  validateMode(mode, field.at("mode"));
  if (fieldRef) {
    validateFieldRef(fieldRef, FILE_FIELD_PATHS, field.at("fieldRef"));
    if (resourceFieldRef) field.invalid(path, "cannot have both fieldRef and resourceFieldRef");
  } else if (!resourceFieldRef) field.required("a file needs fieldRef or resourceFieldRef");
  else if (resourceFieldRef.containerName)
    validateResourceFieldRef(resourceFieldRef, field.at("resourceFieldRef"));
  else field.at("resourceFieldRef").at("containerName").required();
}

function validateMode(mode: number | undefined, field: Field): void {
  if (mode !== undefined && (mode < 0 || mode > 0o777))
    field.invalid(mode, "must be between 0 and 0777 in octal, which is 511");
}
