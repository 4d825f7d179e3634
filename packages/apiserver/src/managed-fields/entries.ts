// The entries of `metadata.managedFields`. Lists of them, like the sets in them, never change.
import { type ApiObject, isJsonObject, type Json, jsonEqual, type ManagedFieldsEntry } from "@reddwarf/core";
import { badRequest } from "../rest/errors";
import { type Children, difference, type FieldSet, hasChildren, LEAF, node, SELF, union } from "./field-set";

const UPDATERS_MAX = 10;
const NEW_ENTRIES_MAX = 100;
const OLDEST_UPDATERS = "ancient-changes";

/** Who a write is recorded under. */
export interface Manager {
  readonly manager: string;
  readonly operation: "Apply" | "Update";
  readonly apiVersion: string;
  readonly subresource?: string;
}

export interface Entry extends Manager {
  readonly time?: string;
  readonly fieldsType: "FieldsV1";
  readonly fieldsV1: FieldSet;
}

/** Those of a stored object, which were checked on their way in. */
export function entriesOf({ metadata }: ApiObject): readonly Entry[] {
  return (metadata.managedFields ?? []) as Entry[];
}

export function setEntries({ metadata }: ApiObject, entries: readonly Entry[]): void {
  metadata.managedFields = entries.length > 0 ? entries.toSorted(inOrder) : undefined;
}

/** An applier is the same in every version of the API. */
export function isSameManager(left: Manager, right: Manager): boolean {
  return (
    left.manager === right.manager &&
    left.operation === right.operation &&
    left.subresource === right.subresource &&
    (left.operation === "Apply" || left.apiVersion === right.apiVersion)
  );
}

export function entryFor(entries: readonly Entry[], who: Manager): Entry | undefined {
  return entries.find((entry) => isSameManager(entry, who));
}

/** Gives a manager exactly these fields. One that has none has no entry. */
export function withEntry(
  entries: readonly Entry[],
  who: Manager,
  fields: FieldSet | undefined,
  time: string | undefined,
): Entry[] {
  const { manager, operation, apiVersion, subresource } = who;
  const others = entries.filter((entry) => !isSameManager(entry, who));
  if (fields)
    others.push({
      manager,
      operation,
      apiVersion,
      time,
      fieldsType: "FieldsV1",
      fieldsV1: fields,
      subresource,
    });
  return others;
}

export function disown(entries: readonly Entry[], fields: FieldSet | undefined): readonly Entry[] {
  if (!fields) return entries;
  const left: Entry[] = [];
  for (const entry of entries) {
    const fieldsV1 = difference(entry.fieldsV1, fields);
    if (fieldsV1) left.push({ ...entry, fieldsV1 });
  }
  return left;
}

/** Folds the oldest updaters into one, so that an object doesn't grow with each new program that touches it. */
export function capUpdaters(entries: readonly Entry[]): readonly Entry[] {
  if (entries.length <= UPDATERS_MAX) return entries;
  const updaters = entries.filter(({ operation }) => operation === "Update").sort(inOrder);
  const folded = new Map<string, Entry>();
  const gone = new Set<Entry>();
  let excess = updaters.length - UPDATERS_MAX;
  for (const entry of updaters.toSorted((a, b) => Number(isOldest(b)) - Number(isOldest(a)))) {
    if (excess <= 0) break;
    const earlier = folded.get(entry.apiVersion);
    const fieldsV1 = union(earlier?.fieldsV1, entry.fieldsV1) ?? LEAF;
    folded.set(
      entry.apiVersion,
      earlier ? { ...entry, manager: OLDEST_UPDATERS, subresource: undefined, fieldsV1 } : entry,
    );
    gone.add(entry);
    if (earlier) excess--;
  }
  return [...entries.filter((entry) => !gone.has(entry)), ...folded.values()];
}

const isOldest = ({ manager, subresource }: Entry) => manager === OLDEST_UPDATERS && !subresource;

const compare = (left = "", right = "") => (left < right ? -1 : left > right ? 1 : 0);

function inOrder(left: Entry, right: Entry): number {
  return (
    compare(left.operation, right.operation) ||
    compare(left.time, right.time) ||
    compare(left.manager, right.manager) ||
    compare(left.apiVersion, right.apiVersion) ||
    compare(left.subresource, right.subresource)
  );
}

/** The entries that an update starts from. A client may send its own, or `[{}]` for none. Faulty ones are ignored. */
export function entriesToUpdate({ metadata }: ApiObject, stored: readonly Entry[]): readonly Entry[] {
  const given = metadata.managedFields;
  if (!given || jsonEqual(given, stored)) return stored;
  if (jsonEqual(given, [{}])) return [];
  if (given.length > stored.length + NEW_ENTRIES_MAX)
    throw badRequest(`metadata.managedFields: one write may add at most ${NEW_ENTRIES_MAX} entries`);
  try {
    const byManager = new Map(given.map(readEntry).map((entry) => [identityOf(entry), entry]));
    return [...byManager.values()].filter(({ fieldsV1 }) => hasChildren(fieldsV1));
  } catch (error) {
    if (error instanceof SyntaxError) return stored;
    throw error;
  }
}

function identityOf({ manager, operation, apiVersion, subresource }: Manager): string {
  return JSON.stringify([manager, subresource, operation === "Update" && apiVersion]);
}

function readEntry(given: ManagedFieldsEntry): Entry {
  const { operation, apiVersion, fieldsType, fieldsV1 = {} } = given;
  if ((operation !== "Apply" && operation !== "Update") || !apiVersion || fieldsType !== "FieldsV1")
    throw new SyntaxError("an entry needs its operation, apiVersion and fieldsType");
  return { ...given, fieldsV1: readFieldSet(fieldsV1) } as Entry;
}

function readFieldSet(given: Json | undefined): FieldSet {
  if (!isJsonObject(given)) throw new SyntaxError("a set of fields must be an object");
  let children: Children | undefined;
  for (const step in given) if (step !== SELF) (children ??= {})[readStep(step)] = readFieldSet(given[step]);
  return node(SELF in given, children) ?? LEAF;
}

/** Steps are compared as text, so the JSON in them must be spelled our way. */
function readStep(step: string): string {
  if (/^(f:|i:\d+$)/.test(step)) return step;
  const value = JSON.parse(step.slice(2)) as Json;
  const isScalar = (part: Json | undefined) => typeof part !== "object";
  if (step.startsWith("v:") && isScalar(value)) return `v:${JSON.stringify(value)}`;
  if (step.startsWith("k:") && isJsonObject(value) && Object.values(value).every(isScalar))
    return `k:${JSON.stringify(value, Object.keys(value).sort())}`;
  throw new SyntaxError("a step must begin with f:, k:, v: or i:");
}

/** Whether a write changes nothing but the times of entries, which is no reason to store it. */
export function isSameButForTimes(object: ApiObject, old: ApiObject): boolean {
  const [entries, oldEntries] = [entriesOf(object), entriesOf(old)];
  const isUnchanged = (entry: Entry) => {
    const { apiVersion, fieldsV1 } = entryFor(oldEntries, entry) ?? {};
    return apiVersion === entry.apiVersion && jsonEqual(fieldsV1, entry.fieldsV1);
  };
  return (
    entries.length === oldEntries.length &&
    jsonEqual(
      { ...object, metadata: { ...object.metadata, managedFields: old.metadata.managedFields } },
      old,
    ) &&
    entries.every(isUnchanged)
  );
}
