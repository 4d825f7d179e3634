import { DecodeError, readManifest, readYamlDocuments } from "@reddwarf/apiserver/yaml";
import { SchedulingClasses } from "@reddwarf/client";
import { PREVIEWS } from "@reddwarf/controller/preview";
import {
  type ApiObject,
  isJsonObject,
  type Json,
  type JsonObject,
  Pods,
  PriorityClasses,
  type Resource,
  RuntimeClasses,
  ServiceAccounts,
} from "@reddwarf/core";
import { causeOf, UserError } from "@reddwarf/daemon";
import { SURROUNDINGS } from "@reddwarf/scheduler/why";
import { print } from "../client-commands/terminal";
import { readInput } from "../read-input";

export interface Manifest {
  readonly resource: Resource;
  readonly object: ApiObject;
  /** Its file, kind and name, for messages. */
  readonly label: string;
}

const FILE_MIB_MAX = 16;
const KNOWN: readonly Resource[] = [
  Pods,
  ...PREVIEWS.keys(),
  ...SURROUNDINGS,
  PriorityClasses,
  RuntimeClasses,
  SchedulingClasses,
  ServiceAccounts,
];

export const makesPods = ({ resource }: Manifest): boolean => resource === Pods || PREVIEWS.has(resource);

/** The objects that bear on scheduling. Other kinds are passed over. */
export async function readManifests(
  paths: readonly string[],
  namespace: string | undefined,
): Promise<Manifest[]> {
  const manifests: Manifest[] = [];
  for (const path of paths) manifests.push(...(await readFile(path)));
  if (!manifests.some(makesPods)) throw new UserError(`${paths.join(", ")}: it holds no pod and no workload`);
  for (const { object, label } of manifests) {
    const own = object.metadata.namespace;
    if (namespace && own && own !== namespace)
      throw new UserError(`${label}: its namespace is ${own}, but -n says ${namespace}`);
  }
  return manifests;
}

async function readFile(path: string): Promise<Manifest[]> {
  try {
    return readYamlDocuments(await readInput(path, FILE_MIB_MAX)).flatMap(({ value, duplicateFields }) => {
      for (const field of duplicateFields) warn(`${path}: duplicate field ${JSON.stringify(field)}`);
      return objectsIn(value).flatMap((object) => manifestOf(object, path) ?? []);
    });
  } catch (error) {
    const isAboutFile =
      error instanceof DecodeError ||
      error instanceof UserError ||
      (error instanceof Error && "syscall" in error);
    throw isAboutFile ? new UserError(`${path}: ${causeOf(error)}`) : error;
  }
}

type Document = JsonObject & { readonly kind: string };

function objectsIn(value: Json): Document[] {
  if (Array.isArray(value)) return value.flatMap(objectsIn);
  if (!isJsonObject(value) || typeof value.kind !== "string")
    throw new DecodeError("each document must be an object with a kind");
  const { kind, apiVersion = null, items } = value;
  if (!kind.endsWith("List") || !Array.isArray(items)) return [{ ...value, kind }];
  // The API leaves these out of the items of its lists.
  const typed = (item: Json) =>
    isJsonObject(item) ? { apiVersion, kind: kind.slice(0, -4), ...item } : item;
  return items.map(typed).flatMap(objectsIn);
}

function manifestOf(document: Document, path: string): Manifest | undefined {
  // A kind in the wrong case is refused below, and not passed over.
  const resource = KNOWN.find(({ kind }) => kind.toLowerCase() === document.kind.toLowerCase());
  if (!resource || isOfOtherGroup(document, resource)) {
    if (JSON.stringify(document.spec ?? {}).includes('"containers":['))
      warn(`${path}: the pods of the kind ${JSON.stringify(document.kind)} are not counted`);
    return undefined;
  }
  const { name, generateName } = isJsonObject(document.metadata) ? document.metadata : ({} as JsonObject);
  const called = [name, generateName].find((text) => typeof text === "string" && text !== "");
  if (typeof called !== "string") throw new DecodeError(`a ${resource.kind} has no metadata.name`);
  const label = `${resource.kind} ${called}`;
  // A custom kind, which the scheduler checks by its own schema.
  if (resource === SchedulingClasses) return { resource, object: document as unknown as ApiObject, label };
  try {
    const { object, unknownFields } = readManifest(resource, document);
    for (const field of unknownFields) warn(`${path}: ${label}: unknown field ${JSON.stringify(field)}`);
    checkWorkload(resource, object);
    return { resource, object, label: `${path}: ${label}` };
  } catch (error) {
    throw error instanceof DecodeError ? new DecodeError(`${label}: ${error.message}`) : error;
  }
}

/** What counting its pods relies on. The server checks the rest, where it can be asked. */
function checkWorkload(resource: Resource, { spec }: ApiObject & { spec?: JsonObject }): void {
  if (resource.group === "apps" && !spec?.selector) throw new DecodeError("spec.selector is missing");
  for (const field of ["replicas", "parallelism", "completions"])
    if (Number(spec?.[field]) < 0) throw new DecodeError(`spec.${field} must not be negative`);
}

/** Custom kinds may have the names of built-in ones. Their groups have a dot. */
function isOfOtherGroup({ apiVersion }: JsonObject, resource: Resource): boolean {
  return (
    typeof apiVersion === "string" &&
    /\..*\//.test(apiVersion) &&
    !apiVersion.startsWith(`${resource.group}/`)
  );
}

/** A misspelt request would otherwise pass as none. */
function warn(message: string): void {
  print([`warning: ${message}`], process.stderr);
}
