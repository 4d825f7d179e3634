import { type Span, styled, textOf } from "./terminal";

const GAP = 3;

/** Lines for `print`, in columns as wide as their widest cell. */
export function table(header: readonly string[], rows: readonly (readonly Span[])[]): Span[][] {
  const all = [header.map((title) => styled("bold", title)), ...rows];
  const widthOf = (cell: Span = "") => textOf(cell).length;
  const widths = header.map((_, at) => all.reduce((most, row) => Math.max(most, widthOf(row[at])), 0));
  return all.map((row) =>
    row.flatMap((cell, at) => [cell, " ".repeat(Math.max((widths[at] ?? 0) - widthOf(cell), 0) + GAP)]),
  );
}
