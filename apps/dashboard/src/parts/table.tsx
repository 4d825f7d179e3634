import type { ComponentChildren } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { compareNames } from "../model/format";
import { useVisibleRange } from "./viewport";

export interface Column<Row> {
  readonly title: string;
  readonly hint?: string;
  /** Fixed, since rows that come and go with scrolling must not move the columns. */
  readonly width: string;
  /** What it is sorted by, and what it shows unless there is a `cell`. */
  readonly text: (row: Row) => string;
  readonly cell?: (row: Row) => ComponentChildren;
}

interface Props<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly rowPx: number;
  /** Also the order of rows until a column is chosen. */
  readonly keyOf: (row: Row) => string;
}

/** Sorts by a click on a heading, and draws only the rows in sight. */
export function Table<Row>({ label, columns, rows, rowPx, keyOf }: Props<Row>) {
  const [order, setOrder] = useState({ title: "", sign: 1 });
  const sorted = useMemo(() => {
    const textOf = columns.find(({ title }) => title === order.title)?.text ?? keyOf;
    const keyed = rows.map((row) => ({ row, text: textOf(row) }));
    return keyed.sort((a, b) => order.sign * compareNames(a.text, b.text));
  }, [rows, order]);
  const body = useRef<HTMLTableSectionElement>(null);
  const { first, end, beforePx, afterPx } = useVisibleRange(body, Array<number>(rows.length).fill(rowPx));

  return (
    <table class="table" aria-label={label} aria-rowcount={rows.length + 1}>
      <thead>
        <tr aria-rowindex={1}>
          {columns.map(({ title, hint, width }) => {
            const sign = title === order.title ? order.sign : 0;
            return (
              <th style={{ width }} aria-sort={sign > 0 ? "ascending" : sign < 0 ? "descending" : undefined}>
                <button title={hint} onClick={() => setOrder({ title, sign: -sign || 1 })}>
                  {title}
                </button>
              </th>
            );
          })}
        </tr>
      </thead>
      <tbody ref={body}>
        <tr key="before" aria-hidden="true" style={{ height: beforePx }} />
        {sorted.slice(first, end).map(({ row }, at) => (
          <tr key={keyOf(row)} aria-rowindex={first + at + 2} style={{ height: rowPx }}>
            {columns.map(({ text, cell }) => (
              <td>{(cell ?? text)(row)}</td>
            ))}
          </tr>
        ))}
        <tr key="after" aria-hidden="true" style={{ height: afterPx }} />
      </tbody>
    </table>
  );
}
