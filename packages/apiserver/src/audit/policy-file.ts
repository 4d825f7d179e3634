import { readFile } from "node:fs/promises";
import { isJsonObject, type Json, type JsonObject } from "@reddwarf/core";
import { causeOf, UserError } from "@reddwarf/daemon";
import { readYamlDocuments } from "../codec/yaml";
import { LEVELS, type Policy, type Rule, STAGES } from "./policy";

/** Throws what is wrong with the value at `path`. */
type Check = (value: Json, path: string) => void;

function refuse(path: string, problem: string): never {
  throw new Error(`${path || "it"} ${problem}`);
}

const typed =
  (type: "string" | "boolean"): Check =>
  (value, path) => {
    if (typeof value !== type) refuse(path, `must be a ${type}`);
  };

const oneOf =
  (allowed: readonly Json[]): Check =>
  (value, path) => {
    if (!allowed.includes(value)) refuse(path, `must be ${allowed.map(String).join(" or ")}`);
  };

const listOf =
  (check: Check): Check =>
  (value, path) => {
    if (!Array.isArray(value)) refuse(path, "must be a list");
    value.forEach((item, index) => check(item, `${path}[${index}]`));
  };

/** An unknown field is refused: a misspelt condition would make its rule match everything. */
const struct =
  (fields: Record<string, Check>, required: readonly string[] = []): Check =>
  (value, path) => {
    if (!isJsonObject(value)) refuse(path, "must be an object");
    const at = (name: string) => (path ? `${path}.${name}` : name);
    for (const name of required) if ((value[name] ?? null) === null) refuse(at(name), "is missing");
    for (const [name, field = null] of Object.entries(value)) {
      if (!Object.hasOwn(fields, name)) refuse(at(name), "is no field of a Policy");
      if (field !== null) fields[name]?.(field, at(name));
    }
  };

const texts = listOf(typed("string"));
const omissions = { omitStages: listOf(oneOf(STAGES)), omitManagedFields: typed("boolean") };
const rule = struct(
  {
    level: oneOf(LEVELS),
    users: texts,
    userGroups: texts,
    verbs: texts,
    resources: listOf(struct({ group: typed("string"), resources: texts, resourceNames: texts })),
    namespaces: texts,
    nonResourceURLs: listOf((url, path) => {
      if (typeof url !== "string" || !/^(\*|\/[^*]*\*?)$/.test(url))
        refuse(path, "must be a path, with a * only at its end");
    }),
    ...omissions,
  },
  ["level"],
);
const policy = struct(
  {
    apiVersion: oneOf(["audit.k8s.io/v1"]),
    kind: oneOf(["Policy"]),
    metadata: () => undefined,
    rules: listOf(rule),
    ...omissions,
  },
  ["apiVersion", "kind", "rules"],
);

export async function readPolicyFile(path: string): Promise<Policy> {
  try {
    const [document, ...others] = readYamlDocuments(await readFile(path));
    if (!document || others.length > 0) refuse("", "must hold one Policy");
    if (document.duplicateFields[0]) refuse(document.duplicateFields[0], "is given twice");
    return parsePolicy(document.value);
  } catch (error) {
    throw new UserError(`cannot use --audit-policy-file ${path}: ${causeOf(error)}`);
  }
}

export function parsePolicy(value: Json): Policy {
  policy(value, "");
  const { rules, omitStages, omitManagedFields } = value as JsonObject & Policy & Rule;
  if (rules.length === 0) refuse("rules", "must not be empty");
  return {
    rules: rules.map((each, index) => {
      if (each.nonResourceURLs?.length && (each.resources?.length || each.namespaces?.length))
        refuse(`rules[${index}]`, "can't have nonResourceURLs beside resources or namespaces");
      return {
        ...each,
        omitStages: [...(omitStages ?? []), ...(each.omitStages ?? [])],
        omitManagedFields: each.omitManagedFields ?? omitManagedFields,
      };
    }),
  };
}
