import type { ApiObject, CustomResourceColumnDefinition, Json } from "@reddwarf/core";
import { formatAge, nameColumn } from "../kinds/columns";
import type { Column } from "../kinds/kind";
import { compileJsonPath } from "./json-path";

type Cell = ReturnType<Column<ApiObject>["cell"]>;

const AGE: CustomResourceColumnDefinition = {
  name: "Age",
  type: "date",
  description: "The time since the object was created.",
  jsonPath: ".metadata.creationTimestamp",
};

/** A value of another type than its column's gives an empty cell. */
const CELLS = {
  boolean: (value) => (typeof value === "boolean" ? value : null),
  date(value, nowMs) {
    if (typeof value !== "string") return null;
    return /^\d{4}-\d\d-\d\dT/.test(value) && Date.parse(value)
      ? formatAge(nowMs - Date.parse(value))
      : "<invalid>";
  },
  integer: (value) => (typeof value === "number" ? Math.trunc(value) : null),
  number: (value) => (typeof value === "number" ? value : null),
  string: (value) => (typeof value === "string" ? value : JSON.stringify(value)),
} satisfies Record<string, (value: Json, nowMs: number) => Cell>;

export const COLUMN_TYPES = Object.keys(CELLS);

export function columnsOf(
  definitions: readonly CustomResourceColumnDefinition[] = [AGE],
): Column<ApiObject>[] {
  return [nameColumn, ...definitions.map(columnOf)];
}

function columnOf({
  name,
  format,
  description,
  priority,
  jsonPath,
  ...definition
}: CustomResourceColumnDefinition): Column<ApiObject> {
  const type = definition.type as keyof typeof CELLS;
  const find = compileJsonPath(jsonPath);
  return {
    name,
    type,
    format,
    description: description ?? `The value at ${jsonPath}.`,
    wide: Boolean(priority),
    cell(object, nowMs) {
      const value = find?.(object) ?? null;
      return value === null ? null : CELLS[type](value, nowMs);
    },
  };
}
