// All that a CRD is held to, but for its names and its schemas.
import {
  type CustomResourceConversion,
  type CustomResourceDefinition,
  type CustomResourceDefinitionVersion,
  jsonEqual,
} from "@reddwarf/core";
import { Allowance } from "../../cel/allowance";
import type { Field } from "../../validation/field";
import {
  eachItem,
  repeatFinder,
  requireOneOf,
  requireText,
  validateCount,
  validateImmutable,
} from "../../validation/rules";
import { validateClientConfig } from "../../webhooks/client-config";
import { COLUMN_TYPES } from "../columns";
import { REVIEW_VERSIONS } from "../conversion";
import { validateApproval } from "../definition/names";
import { rootNode } from "../schema/node";
import { checkName, validateNames } from "./names";
import { Patterns } from "./patterns";
import { resolvePath } from "./rule";
import { validateSchema } from "./schema";

type Version = CustomResourceDefinitionVersion;

const COLUMN_FORMATS = ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];
const VERSIONS_MAX = 100;
const SELECTABLE_FIELDS_MAX = 8;
const WARNING_LENGTH_MAX = 256;

export function validateDefinition(
  definition: CustomResourceDefinition,
  old: CustomResourceDefinition | undefined,
  root: Field,
): void {
  const { spec } = definition;
  const field = root.at("spec");
  validateNames(definition, root);
  validateApproval(definition, root);
  validateStoredVersions(definition, root);
  if (old && jsonEqual(spec, old.spec)) return;
  requireOneOf(spec.scope, ["Cluster", "Namespaced"], field.at("scope"));
  if (spec.preserveUnknownFields)
    field
      .at("preserveUnknownFields")
      .invalid(true, "set x-kubernetes-preserve-unknown-fields in a version's schema instead");
  validateVersions(versionsOf(definition), field);
  if (spec.conversion) validateConversion(spec.conversion, field.at("conversion"));
  if (!old) return;
  validateImmutable(spec, old.spec, ["group", "scope"], field);
  validateImmutable(spec.names, old.spec.names, ["plural", "kind"], field.at("names"));
}

/** A version can leave the spec only when someone has said that no object is stored in it any more. */
function validateStoredVersions(definition: CustomResourceDefinition, root: Field): void {
  const stored = definition.status.storedVersions ?? [];
  const versions = versionsOf(definition);
  const field = root.at("status").at("storedVersions");
  const missing = versions.find(({ name, storage }) => storage && !stored.includes(name));
  if (stored.length === 0) field.invalid(stored, "must have at least one stored version");
  else if (missing) field.invalid(stored, `must have the storage version ${missing.name}`);
  const names = new Set(versions.map(({ name }) => name));
  eachItem(stored, field, (name, at) => {
    if (!names.has(name))
      at.invalid(
        name,
        "must appear in spec.versions, until no object is stored in it and it is taken from here",
      );
  });
}

const versionsOf = ({ spec }: CustomResourceDefinition) => (spec.versions as Version[] | null) ?? [];

function validateVersions(versions: readonly Version[], spec: Field): void {
  const list = spec.at("versions");
  validateCount(versions, VERSIONS_MAX, list);
  const names = versions.map(({ name }) => name);
  if (new Set(names).size < names.length) list.invalid(names, "must contain unique version names");
  if (versions.filter(({ storage }) => storage).length !== 1)
    list.invalid(names, "must have exactly one version marked as storage version");
  if (names[0]) spec.at("version").check(names[0], checkName);
  eachItem(versions, list, ({ name, schema, deprecated, deprecationWarning: warning }, field) => {
    field.at("name").check(name, checkName);
    if (!schema?.openAPIV3Schema) field.at("schema").at("openAPIV3Schema").required("schemas are required");
    if (warning === undefined) return;
    if (!deprecated)
      field.at("deprecationWarning").invalid(warning, "can only be set for deprecated versions");
    else if (!/^\P{C}+$/u.test(warning) || warning.length > WARNING_LENGTH_MAX)
      field
        .at("deprecationWarning")
        .invalid(warning, `must have from 1 to ${WARNING_LENGTH_MAX} printable characters`);
  });

  /** As in Kubernetes, a part that all versions have alike is checked once, and reported under `spec`. */
  function eachPart(
    key: keyof Version,
    validate: (version: Version, field: Field, sharers: readonly Version[]) => void,
  ): void {
    const [first] = versions;
    if (first && versions.every((version) => jsonEqual(version[key], first[key])))
      validate(first, spec.at(key === "schema" ? "validation" : key), versions);
    else eachItem(versions, list, (version, field) => validate(version, field.at(key), [version]));
  }
  const [patterns, allowance] = [new Patterns(), new Allowance()];
  eachPart("schema", ({ schema }, field, sharers) => {
    const hasStatus = sharers.some(({ subresources }) => subresources?.status);
    if (schema?.openAPIV3Schema)
      validateSchema(schema.openAPIV3Schema, hasStatus, patterns, allowance, field.at("openAPIV3Schema"));
  });
  eachPart("subresources", validateScale);
  eachPart("additionalPrinterColumns", validateColumns);
  eachPart("selectableFields", (_version, field, sharers) =>
    sharers.forEach((each) => validateSelectableFields(each, field)),
  );
}

function validateScale({ subresources: { scale } = {} }: Version, subresources: Field): void {
  if (!scale) return;
  const field = subresources.at("scale");
  const under =
    (...tops: string[]) =>
    (path: string) =>
      tops.some((top) => path.startsWith(`${top}.`))
        ? undefined
        : `should be a json path under ${tops.join(" or ")}`;
  requireText(scale.specReplicasPath, field.at("specReplicasPath"), under(".spec"));
  requireText(scale.statusReplicasPath, field.at("statusReplicasPath"), under(".status"));
  if (scale.labelSelectorPath)
    field.at("labelSelectorPath").check(scale.labelSelectorPath, under(".spec", ".status"));
}

function validateColumns({ additionalPrinterColumns }: Version, list: Field): void {
  const among = (choices: string[]) => (text: string) =>
    choices.includes(text) ? undefined : `must be one of ${choices.join()}`;
  eachItem(additionalPrinterColumns, list, ({ name, type, format, jsonPath }, field) => {
    requireText(name, field.at("name"));
    requireText(type, field.at("type"), among(COLUMN_TYPES));
    if (format) field.at("format").check(format, among(COLUMN_FORMATS));
    requireText(jsonPath, field.at("JSONPath"), (path) =>
      path.startsWith(".") ? undefined : "must be a simple json path starting with .",
    );
  });
}

function validateSelectableFields({ selectableFields, schema }: Version, list: Field): void {
  if (!selectableFields) return;
  const root = rootNode(schema?.openAPIV3Schema ?? {});
  const isRepeat = repeatFinder();
  validateCount(selectableFields, SELECTABLE_FIELDS_MAX, list);
  eachItem(selectableFields, list, ({ jsonPath }, item) => {
    requireText(jsonPath, item.at("jsonPath"), (path) => {
      const found = path.includes("[") ? undefined : resolvePath(root, path, list)?.node;
      if (!found) return "must be a path of names, such as .spec.color, that leads to a field of the schema";
      if (/^\.metadata(\.|$)/.test(path)) return "must not point to fields in metadata";
      if (isRepeat(path)) item.at("jsonPath").duplicate(path);
      return ["string", "boolean", "integer"].includes(found.schema.type ?? "")
        ? undefined
        : "must point to a field of type string, boolean or integer";
    });
  });
}

function validateConversion({ strategy, webhook }: CustomResourceConversion, field: Field): void {
  requireOneOf(strategy, ["None", "Webhook"], field.at("strategy"));
  const [config, reviews] = [field.at("webhookClientConfig"), field.at("conversionReviewVersions")];
  const versions = (webhook?.conversionReviewVersions as string[] | null | undefined) ?? [];
  if (strategy !== "Webhook") {
    if (webhook?.clientConfig) config.forbidden("is only for the strategy Webhook");
    if (versions.length > 0) reviews.forbidden("is only for the strategy Webhook");
    return;
  }
  if (webhook?.clientConfig) validateClientConfig(webhook.clientConfig, config);
  else config.required("required when strategy is set to Webhook");
  const isRepeat = repeatFinder();
  eachItem(versions, reviews, (version, at) =>
    at.check(version, (text) => (isRepeat(text) ? "duplicate version" : checkName(text))),
  );
  if (versions.length === 0) reviews.required();
  else if (!versions.some((version) => REVIEW_VERSIONS.includes(version)))
    reviews.invalid(versions, `must include at least one of ${REVIEW_VERSIONS.join(", ")}`);
}
