import { StatusError } from "@reddwarf/core";
import type { Entry } from "./entries";
import { type FieldSet, intersection, pathsIn } from "./field-set";

/** Throws 409 if any of `others` owns a field that an apply would write. Clients parse these words. */
export function refuseConflicts(
  others: readonly Entry[],
  writtenFor: (entry: Entry) => FieldSet | undefined,
): void {
  const conflicts = others
    .map((entry) => ({
      owner: printOwner(entry),
      paths: pathsIn(intersection(entry.fieldsV1, writtenFor(entry))),
    }))
    .filter(({ paths }) => paths.length > 0)
    .sort((left, right) => (left.owner < right.owner ? -1 : 1));
  const causes = conflicts.flatMap(({ owner, paths }) =>
    paths.map((field) => ({ reason: "FieldManagerConflict", message: `conflict with ${owner}`, field })),
  );
  const [first] = causes;
  if (!first) return;
  const lines = conflicts.flatMap(({ owner, paths }) => [
    `conflicts with ${owner}:`,
    ...paths.map((path) => `- ${path}`),
  ]);
  const summary =
    causes.length === 1
      ? `1 conflict: ${first.message}: ${first.field}`
      : `${causes.length} conflicts: ${lines.join("\n")}`;
  throw new StatusError(409, "Conflict", `Apply failed with ${summary}`, { causes });
}

function printOwner({ manager, operation, apiVersion, subresource }: Entry): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : "";
  return JSON.stringify(manager || "") + through + (operation === "Update" ? ` using ${apiVersion}` : "");
}
