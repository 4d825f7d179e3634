import {
  type FieldRequirement,
  getOwn,
  matchesFields,
  parseFieldSelector,
  parseLabelSelector,
  SelectorError,
} from "@reddwarf/core";
import type { Kind } from "../kinds/kind";
import type { Selection } from "../store/cache/selection";
import type { StoredObject } from "../store/stored-object";
import { badRequest } from "./errors";
import type { ApiRequest } from "./request";

export interface RequestedSelection extends Selection {
  /** On the fields of a custom kind. The store can't judge these, since they differ from version to version. */
  readonly customFields?: readonly FieldRequirement[];
}

/** The objects that a request's URL and selectors name. */
export function selectionOf(kind: Kind, { namespace, name, query }: ApiRequest): RequestedSelection {
  try {
    const labels = parseLabelSelector(query.get("labelSelector") ?? "");
    const asked = parseFieldSelector(query.get("fieldSelector") ?? "");
    const customFields = asked.filter(({ field }) => kind.custom?.fields.has(field));
    const fields = asked
      .filter((requirement) => !customFields.includes(requirement))
      .map((requirement) => inStoredTerms(kind, requirement));
    if (name) fields.push({ field: "metadata.name", value: name, negated: false });
    return {
      namespace,
      labels: labels.length > 0 ? labels : undefined,
      fields: fields.length > 0 ? fields : undefined,
      customFields: customFields.length > 0 ? customFields : undefined,
    };
  } catch (error) {
    throw error instanceof SelectorError ? badRequest(error.message) : error;
  }
}

/** Undefined if the store's selection is all there is. */
export function customFilter(
  { custom }: Kind,
  { customFields }: RequestedSelection,
): ((shown: StoredObject) => boolean) | undefined {
  return (
    customFields &&
    ((shown) => matchesFields(customFields, (name) => custom?.fields.get(name)?.(shown) ?? ""))
  );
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
