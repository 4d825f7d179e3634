import { FIGURE_NAMES, FIGURES, type Figures, rounded, withUnit } from "./figures";

export function asJson(figures: Figures): string {
  return JSON.stringify(figures, (_key, value: unknown) =>
    typeof value === "number" ? rounded(value) : value,
  );
}

export function asText({ columns = {}, ...totals }: Figures): string {
  const tables = [rowsOf([totals]), [["", ...Object.keys(columns)], ...rowsOf(Object.values(columns))]];
  return tables
    .filter((rows) => rows.some(([title]) => title))
    .map(aligned)
    .join("\n\n");
}

function rowsOf(columns: readonly Figures[]): string[][] {
  return FIGURE_NAMES.filter((name) => columns.some((figures) => name in figures)).map((name) => [
    FIGURES[name][0],
    ...columns.map(({ [name]: value }) => (value === undefined ? "" : withUnit(name, value))),
  ]);
}

export function asMarkdown([heading = [], ...rows]: readonly (readonly string[])[]): string {
  const rule = heading.map((_cell, at) => (at === 0 ? "---" : "---:"));
  return [heading, rule, ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

/** Titles to the left, and figures to the right. */
function aligned(rows: readonly (readonly string[])[]): string {
  const widthOf = (at: number) => Math.max(...rows.map((row) => row[at]?.length ?? 0));
  const padded = (cell: string, at: number) =>
    at === 0 ? cell.padEnd(widthOf(at)) : cell.padStart(widthOf(at));
  return rows.map((row) => row.map(padded).join("   ")).join("\n");
}
