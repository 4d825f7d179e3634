// One version of a CRD, as the same kind of registry entry that the built-in kinds have.
import {
  type ApiObject,
  type CustomResourceDefinitionSpec,
  type CustomResourceDefinitionVersion,
  jsonEqual,
  type Resource,
} from "@reddwarf/core";
import { ALL_METADATA, type Kind } from "../kinds/kind";
import { readOne } from "../kinds/storage";
import { forbidden } from "../rest/errors";
import { valueAt } from "../schema/keys";
import { describeResource } from "../schema/table";
import type { Plan } from "../store/store";
import type { StoredObject } from "../store/stored-object";
import { columnsOf } from "./columns";
import { keysOfPath } from "./json-path";
import { checks, withChecks } from "./load-checks";
import { compareVersions } from "./version-order";
import type { Versions } from "./versions";

/** What the kinds of one CRD share. */
export interface Definition {
  readonly spec: CustomResourceDefinitionSpec;
  readonly versions: Versions;
  /** The stored CRD, unless it is built in. Throws if it no longer says the same. */
  standing(): { readonly stored: StoredObject | undefined; readonly isTerminating: boolean };
}

export function customKind(definition: Definition, version: CustomResourceDefinitionVersion): Kind {
  const { spec, versions } = definition;
  const { group, names } = spec;
  const { status, scale } = version.subresources ?? {};
  const apiVersion = `${group}/${version.name}`;
  const resource: Resource = {
    group,
    version: version.name,
    kind: names.kind,
    plural: names.plural,
    namespaced: spec.scope === "Namespaced",
  };
  const schema = versions.schemaOf(apiVersion);
  if (!schema) throw new Error(`${apiVersion} is not a version of ${names.plural}`);
  describeResource(resource, schema);

  const standard = () => ({ root: schema.root, scale });
  const kind: Kind = {
    resource,
    shortNames: names.shortNames,
    categories: names.categories,
    deprecation: deprecationOf(spec, version),
    takesAnyFinalizer: true,
    updateNeedsVersion: true,
    setDefaults: (object) => schema.withDefaults(object),
    validateCreate: (object, root) => checks().validateCustomObject(standard(), object, undefined, root),
    validateUpdate: (object, old, root) => checks().validateCustomObject(standard(), object, old, root),
    desiredState: (object) => ({ ...object, metadata: undefined, ...(status && { status: undefined }) }),
    status: status && {
      keptMetadata: ALL_METADATA,
      validate: (object, old, root) => checks().validateCustomStatus(standard(), object, old, root),
    },
    aroundWrite: (plan) => withChecks(inStoredTerms(definition, kind, plan)),
    columns: columnsOf(version.additionalPrinterColumns),
    custom: {
      singular: names.singular ?? names.kind.toLowerCase(),
      listKind: names.listKind ?? `${names.kind}List`,
      scale,
      fields: new Map(
        version.selectableFields?.map(({ jsonPath }) => [jsonPath.slice(1), fieldReader(jsonPath)]),
      ),
      servedVersions: spec.versions.filter(({ served }) => served).map(({ name }) => name),
      convert: (object, target) => versions.convert(object, target),
      read: (objects) => versions.read(objects, apiVersion),
    },
  };
  return kind;
}

/** Lets a plan see and write the object in its own version, and holds it to the CRD as that is at the commit. */
function inStoredTerms(definition: Definition, kind: Kind, plan: Plan): Plan {
  const { versions } = definition;
  const apiVersion = `${kind.resource.group}/${kind.resource.version}`;
  return async (current) => {
    const { stored, isTerminating } = definition.standing();
    const shown = current && (await readOne(kind, current));
    const isUpToDate = !current || versions.isUpToDate(current, apiVersion);
    // A write that changes nothing still moves an object to the storage version, as migrations expect.
    const mutation =
      (await plan(shown)) ??
      (isUpToDate || !shown ? undefined : { op: "put" as const, object: shown.parse(), relyingOn: [] });
    if (!mutation) return undefined;
    if (!current && isTerminating)
      throw forbidden(
        kind.resource,
        mutation.object.metadata.name,
        "create not allowed while custom resource definition is terminating",
      );
    const object = await versions.toStored(mutation.object);
    if (!isUpToDate && mutation.op === "put" && jsonEqual(object, current.parse())) return undefined;
    return { ...mutation, object, relyingOn: [...(mutation.relyingOn ?? []), ...(stored ? [stored] : [])] };
  };
}

function fieldReader(jsonPath: string): (shown: StoredObject) => string {
  const keys = keysOfPath(jsonPath) ?? [];
  const known = new WeakMap<StoredObject, string>();
  return (shown) => {
    let text = known.get(shown);
    if (text === undefined) known.set(shown, (text = fieldText(shown.parse(), keys)));
    return text;
  };
}

function fieldText(object: ApiObject, keys: readonly string[]): string {
  const value = valueAt(object, keys) ?? "";
  return typeof value === "object" ? "" : String(value);
}

function deprecationOf(
  { group, names, versions }: CustomResourceDefinitionSpec,
  version: CustomResourceDefinitionVersion,
): string | undefined {
  if (!version.deprecated) return undefined;
  const [best] = versions
    .filter(({ served, deprecated }) => served && !deprecated)
    .map(({ name }) => name)
    .sort(compareVersions);
  const advice =
    best && compareVersions(best, version.name) < 0 ? `; use ${group}/${best} ${names.kind}` : "";
  return version.deprecationWarning ?? `${group}/${version.name} ${names.kind} is deprecated${advice}`;
}
