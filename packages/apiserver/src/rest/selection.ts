import {
  type FieldRequirement,
  getOwn,
  parseFieldSelector,
  parseLabelSelector,
  SelectorError,
} from "@reddwarf/core";
import type { Kind } from "../kinds/kind";
import type { Selection } from "../store/cache/selection";
import { badRequest } from "./errors";
import type { ApiRequest } from "./request";

/** The objects that a request's URL and selectors name. */
export function selectionOf(kind: Kind, { namespace, name, query }: ApiRequest): Selection {
  try {
    const labels = parseLabelSelector(query.get("labelSelector") ?? "");
    const fields = parseFieldSelector(query.get("fieldSelector") ?? "").map((requirement) =>
      inStoredTerms(kind, requirement),
    );
    if (name) fields.push({ field: "metadata.name", value: name, negated: false });
    return {
      namespace,
      labels: labels.length > 0 ? labels : undefined,
      fields: fields.length > 0 ? fields : undefined,
    };
  } catch (error) {
    throw error instanceof SelectorError ? badRequest(error.message) : error;
  }
}

function inStoredTerms(kind: Kind, requirement: FieldRequirement): FieldRequirement {
  const { field } = requirement;
  if (field === "metadata.name" || field === "metadata.namespace") return requirement;
  const stored = kind.viewOf
    ? getOwn(kind.viewOf.fieldNames, field)
    : getOwn(kind.selectableFields, field) && field;
  if (!stored) throw badRequest(`field label not supported: ${field}`);
  return { ...requirement, field: stored };
}
