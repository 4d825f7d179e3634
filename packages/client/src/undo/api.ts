import {
  type ApiList,
  type ApiObject,
  type Change,
  type ChangeList,
  CHANGES_PATH,
  isNotFound,
  type ObjectRef,
  type Resource,
} from "@reddwarf/core";
import { type Query, resourcePath, withQuery } from "../paths";

/** A Transport is one. Both calls throw a StatusError at a refusal. */
export interface Api {
  read(path: string, accept?: string): Promise<unknown>;
  request(method: string, path: string, body?: unknown): Promise<unknown>;
}

export async function readChanges(api: Api, query: Query): Promise<ChangeList> {
  return (await api.read(withQuery(CHANGES_PATH, query))) as ChangeList;
}

/** Newest first, page after page. */
export async function* changesOf(api: Api, query: Query): AsyncIterable<Change> {
  let before: string | undefined;
  do {
    const { items, metadata } = await readChanges(api, { ...query, before });
    yield* items;
    before = metadata.continue;
  } while (before);
}

/** As of a revision, or now. */
export async function find(
  api: Api,
  resource: Resource,
  ref: ObjectRef,
  at?: string,
): Promise<ApiObject | undefined> {
  try {
    return (await api.read(resourcePath(resource, ref, { at, reveal: at && true }))) as ApiObject;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

export async function listIn(
  api: Api,
  resource: Resource,
  namespace: string,
  at?: string,
): Promise<ApiObject[]> {
  const path = resourcePath(resource, { namespace }, { at, reveal: at && true });
  return ((await api.read(path)) as ApiList<ApiObject>).items;
}
