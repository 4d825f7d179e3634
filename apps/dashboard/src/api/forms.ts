// The two forms in which the page asks for a kind: whole objects, or the rows of the server's own table.
import type { ApiList, ApiObject } from "@reddwarf/core";

export interface Form<T extends ApiObject> {
  readonly accept: string;
  itemsOfList(list: unknown): T[];
  itemsOfEvent(object: unknown): T[];
}

export function wholeObjects<T extends ApiObject>(): Form<T> {
  return {
    accept: "application/json",
    itemsOfList: (list) => (list as ApiList<T>).items.map(slim),
    itemsOfEvent: (object) => [slim(object as T)],
  };
}

export interface ServerColumn {
  readonly name: string;
  readonly description?: string;
  /** Above 0 for those that only `kubectl -o wide` shows. */
  readonly priority?: number;
}

export interface TableRow extends ApiObject {
  readonly columns: readonly ServerColumn[];
  readonly cells: readonly unknown[];
}

interface Table {
  readonly columnDefinitions?: readonly ServerColumn[];
  readonly rows?: readonly { readonly cells: readonly unknown[]; readonly object: ApiObject }[];
  /** In place of the rest, from an API that makes no tables. */
  readonly items?: readonly ApiObject[];
}

export function tableRows(): Form<TableRow> {
  // All rows share the first copy of the columns, though each event brings one.
  let columns: readonly ServerColumn[] | undefined;
  const rowsOf = (answer: unknown) => {
    const { columnDefinitions = [{ name: "Name" }], rows, items = [] } = answer as Table;
    const shared = columns?.length === columnDefinitions.length ? columns : (columns = columnDefinitions);
    return (rows ?? items.map((object) => ({ object, cells: [object.metadata.name] }))).map(
      ({ object, cells }) => ({ metadata: slim(object).metadata, columns: shared, cells }),
    );
  };
  return {
    accept: "application/json;as=Table;g=meta.k8s.io;v=v1,application/json",
    itemsOfList: rowsOf,
    itemsOfEvent: rowsOf,
  };
}

/** `managedFields` can be half of an object, and nothing here shows them. */
function slim<T extends ApiObject>(object: T): T {
  object.metadata.managedFields = undefined;
  return object;
}
