import { keyOf, type Resource } from "@reddwarf/core";
import { useMemo } from "preact/hooks";
import type { ServerColumn, TableRow } from "../api/forms";
import { perObject } from "../model/memo";
import { matcherFor } from "../model/selectors";
import { titleOfKind } from "../model/format";
import { Age } from "../parts/labels";
import { Awaited, NoneFound } from "../parts/notices";
import { type Column, Table } from "../parts/table";
import { kindNamed, useRows } from "../state/objects";
import { filter, linkToObject, namespace, page } from "../state/route";

const ROW_PX = 38;
const CHARACTERS_MAX = 56;

/** Any kind, in the columns that the server gives kubectl. */
export function KindTable() {
  const kind = kindNamed(page.value.slice("kinds/".length));
  return <Awaited loaded={kind}>{(resource) => <Listing resource={resource} />}</Awaited>;
}

function Listing({ resource }: { resource: Resource }) {
  const rows = useRows(resource, { namespace: namespace.value });
  return <Awaited loaded={rows}>{(all) => <Rows resource={resource} all={all} />}</Awaited>;
}

function Rows({ resource, all }: { resource: Resource; all: readonly TableRow[] }) {
  const matches = matcherFor(filter.value);
  const rows = useMemo(
    () => (filter.value ? all.filter((row) => matches([keyOfRow(row), ...textsOf(row)].join(" "))) : all),
    [all, filter.value],
  );
  const title = titleOfKind(resource);
  if (rows.length === 0) return <NoneFound what={title} isNamespaced={resource.namespaced} />;
  return (
    <Table label={title} columns={columnsOf(resource, all)} rows={rows} rowPx={ROW_PX} keyOf={keyOfRow} />
  );
}

const keyOfRow = ({ metadata }: TableRow) => keyOf(metadata);

const textsOf = perObject(({ cells }: TableRow) =>
  cells.map((cell) =>
    cell === null || cell === "<none>" ? "" : typeof cell === "string" ? cell : JSON.stringify(cell),
  ),
);

type Unsized = Omit<Column<TableRow>, "width"> & Pick<ServerColumn, "priority">;

function columnsOf(resource: Resource, rows: readonly TableRow[]): Column<TableRow>[] {
  const served = (rows[0]?.columns ?? []).map(({ name, description, priority }, at): Unsized => {
    const text = (row: TableRow) => textsOf(row)[at] ?? "";
    const column = { title: name, hint: description, priority, text };
    if (name === "Name")
      return { ...column, cell: (row) => <a href={linkToObject(resource, row.metadata)}>{text(row)}</a> };
    return { ...column, cell: (row) => <span title={text(row)}>{text(row)}</span> };
  });
  const inNamespace: Unsized = { title: "Namespace", text: ({ metadata }) => metadata.namespace ?? "" };
  const all = resource.namespaced && !namespace.value ? served.toSpliced(1, 0, inNamespace) : served;
  return all.flatMap(({ priority, ...column }) => {
    if (column.title === "Age") return AGE;
    const longest = rows.reduce((most, row) => Math.max(most, column.text(row).length), 0);
    // A wide column is worth its room only if it has something in it.
    if (priority && longest === 0) return [];
    const characters = Math.min(Math.max(longest, column.title.length), CHARACTERS_MAX);
    return { ...column, width: `calc(${characters}ch + 2.25rem)` };
  });
}

/** The server's would stand still between events. */
const AGE: Column<TableRow> = {
  title: "Age",
  width: "4.5rem",
  text: ({ metadata }) => metadata.creationTimestamp,
  cell: ({ metadata }) => <Age since={metadata.creationTimestamp} />,
};
