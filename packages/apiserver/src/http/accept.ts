import { StatusError } from "@reddwarf/core";
import { badRequest } from "../rest/errors";

/** The form in which a client wants its answer. */
export interface Form {
  readonly as: "object" | "table" | "metadata";
  readonly yaml: boolean;
  /** Metadata is asked for as a list's or as an object's, and fits only that. */
  readonly fits?: "list" | "object";
  /** Asked for with `drop=metadata.managedFields`. */
  readonly dropsManagedFields?: boolean;
  /** How much of its object a table's row carries. */
  readonly rowObject?: (typeof ROW_OBJECTS)[number];
}

const ROW_OBJECTS = ["Metadata", "Object", "None"] as const;
const PLAIN: Form = { as: "object", yaml: false };
const JSON_TYPES = ["application/json", "application/*", "*/*", "text/event-stream", "text/plain"];
const VIEWS = new Map<string | undefined, Form["as"]>([
  [undefined, "object"],
  ["Table", "table"],
  ["PartialObjectMetadata", "metadata"],
  ["PartialObjectMetadataList", "metadata"],
]);

export interface MediaRange {
  readonly type: string;
  readonly parameters: Readonly<Record<string, string | undefined>>;
}

/** Most wanted first. */
export function parseAccept(accept: string): MediaRange[] {
  const ranges = accept.split(",").map((range) => {
    const [type = "", ...pairs] = range.split(";").map((part) => part.trim());
    return { type, parameters: Object.fromEntries(pairs.map((pair) => pair.split("=") as [string, string])) };
  });
  return ranges.sort((a, b) => Number(b.parameters.q ?? 1) - Number(a.parameters.q ?? 1));
}

/** Throws 406 if we can give nothing that the client takes. Clients that prefer protobuf all take JSON too. */
export function chooseForm(accept: string | undefined, query: URLSearchParams): Form {
  if (!accept || accept === "application/json") return PLAIN;
  for (const { type, parameters } of parseAccept(accept)) {
    const as = VIEWS.get(parameters.as);
    const isKnownView = as === "object" || (parameters.g === "meta.k8s.io" && parameters.v === "v1");
    const yaml = type === "application/yaml";
    if (!as || !isKnownView || !(yaml || JSON_TYPES.includes(type))) continue;
    if (as === "table") return { as, yaml, rowObject: rowObjectOf(query) };
    const dropsManagedFields = parameters.drop === "metadata.managedFields";
    if (as === "object") return { as, yaml, dropsManagedFields };
    return { as, yaml, dropsManagedFields, fits: parameters.as?.endsWith("List") ? "list" : "object" };
  }
  throw new StatusError(406, "NotAcceptable", "only application/json and application/yaml can be answered");
}

function rowObjectOf(query: URLSearchParams): Form["rowObject"] {
  const rowObject = ROW_OBJECTS.find((name) => name === (query.get("includeObject") || "Metadata"));
  if (!rowObject) throw badRequest(`includeObject must be one of ${ROW_OBJECTS.join(", ")}`);
  return rowObject;
}
