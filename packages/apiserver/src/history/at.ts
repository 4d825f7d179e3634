// `?at=`: a get or a list as of an earlier moment. It has passed the same authorization as any other.
import { holdsSecrets, masked } from "@reddwarf/core";
import type { Kind } from "../kinds/kind";
import { collectionOf } from "../kinds/storage";
import { badRequest } from "../rest/errors";
import { switchParameter } from "../rest/options";
import type { ApiRequest, ListPage } from "../rest/request";
import { customFilter, selectionOf } from "../rest/selection";
import { inKeyOrder } from "../store/key-order";
import { StoredObject } from "../store/stored-object";
import type { Moment, Past } from "./past";

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

export function timeParameter(query: URLSearchParams, name: string, otherwise = ""): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  // A plus that wasn't escaped arrives as a space.
  const time = text.replace(" ", "+");
  if (RFC_3339.test(time) && !Number.isNaN(Date.parse(time))) return Date.parse(time);
  throw badRequest(
    `${name} must be a time such as 2030-01-31T12:00:00Z${otherwise}, but is ${JSON.stringify(text)}`,
  );
}

/** All in one page, and in the order of keys. */
export async function listAt(past: Past, kind: Kind, request: ApiRequest): Promise<ListPage> {
  const { query } = request;
  for (const other of ["resourceVersion", "continue"])
    if (query.get(other)) throw badRequest(`at cannot be given with ${other}`);
  const selection = selectionOf(kind, request);
  const { objects: selected, revision } = await past.select(collectionOf(kind), selection, momentIn(query));
  const objects = await inKeyOrder(selected);

  let items = (await kind.custom?.read(objects))?.filter(customFilter(kind, selection) ?? Boolean) ?? objects;
  if (holdsSecrets(collectionOf(kind)) && !switchParameter(query, "reveal"))
    items = items.map((item) => StoredObject.of(item.key, item.revision, masked(item.parse()), {}));
  return { items, metadata: { resourceVersion: String(revision) } };
}

function momentIn(query: URLSearchParams): Moment {
  const text = query.get("at") ?? "";
  return /^\d{1,16}$/.test(text)
    ? { revision: Number(text) }
    : { timeMs: timeParameter(query, "at", ", or a revision") ?? 0 };
}
