// The cluster's objects as of the moment that the page shows: live, or at the slider's time.
import { discover, resourcePath, type Scope, type ServedResource, withQuery } from "@reddwarf/client";
import { type ApiObject, type ObjectRef, qualifiedName, type Resource } from "@reddwarf/core";
import { useRef } from "preact/hooks";
import { type Form, type TableRow, tableRows, wholeObjects } from "../api/forms";
import { api } from "../api/http";
import { fieldsEqual } from "../model/selectors";
import { follow, list } from "./follow";
import { moment } from "./route";
import { every, type Loaded, once, read } from "./source";

/** So that going back to a view is instant. */
const LINGER_MS = 30_000;
const DISCOVERY_MS = 10_000;

export function useObjects<T extends ApiObject>(resource: Resource<T>, scope: Scope = {}): Loaded<T[]> {
  return useList(resource, scope, wholeObjects<T>());
}

export function useRows(resource: Resource, scope: Scope): Loaded<TableRow[]> {
  return useList(resource, scope, tableRows());
}

/** A list of one, or of none while there is no such object. */
export function useNamed(resource: Resource, { namespace, name }: ObjectRef): Loaded<ApiObject[]> {
  return useObjects(resource, { namespace, fieldSelector: fieldsEqual({ "metadata.name": name }) });
}

/** Wherever the slider is. */
export function readPresent<T extends ApiObject>(resource: Resource<T>, scope: Scope = {}): Loaded<T[]> {
  return readList(resource, scope, wholeObjects<T>());
}

export function readKinds(): Loaded<ServedResource[]> {
  const load = async () => (await discover({ transport: api })).resources;
  return read(["kinds"], every(DISCOVERY_MS, load));
}

/** Given such a name as `deployments.apps`. */
export function kindNamed(name: string): Loaded<ServedResource> {
  const { value: kinds, error } = readKinds();
  const value = kinds?.find((kind) => qualifiedName(kind) === name);
  return { value, error: kinds && !value ? new Error(`The cluster has no kind named ${name}.`) : error };
}

/** While another moment of the same list loads, the last one stays, so the slider moves without a flicker. */
function useList<T extends ApiObject>(resource: Resource<unknown>, scope: Scope, form: Form<T>): Loaded<T[]> {
  const loaded = readList(resource, scope, form, moment.value);
  const subject = JSON.stringify([resourcePath(resource), scope]);
  const last = useRef({ subject, loaded });
  if ((loaded.value ?? loaded.error) || subject !== last.current.subject) last.current = { subject, loaded };
  return last.current.loaded;
}

function readList<T extends ApiObject>(
  resource: Resource<unknown>,
  { namespace, ...selectors }: Scope,
  form: Form<T>,
  at?: string,
): Loaded<T[]> {
  const path = resourcePath(resource, { namespace });
  const whole = withQuery(path, { ...selectors, at });
  const key = [whole, form.accept];
  if (!at) return read(key, follow(path, selectors, form), LINGER_MS);
  return read(
    key,
    once((stop) => list(whole, form, stop)),
  );
}
