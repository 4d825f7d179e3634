// From a write of a stored object to its review, and back.
import { type ApiObject, type JsonObject, Namespaces, type Resource, StatusError } from "@reddwarf/core";
import { convert } from "../../kinds/convert";
import { matchUrl } from "../../rest/decode";
import type { WriteOptions } from "../../rest/options";
import type { Attempt } from "../admission";
import type { Review } from "./review";
import { equivalentsOf } from "./versions";

/** A webhook gave a new object another name, so that it belongs under another key. */
export class Renamed extends StatusError {
  constructor(readonly object: ApiObject) {
    super(400, "BadRequest", `a webhook changed the name in the URL to "${object.metadata.name}"`);
  }
}

const OPERATIONS = { create: "CREATE", update: "UPDATE", delete: "DELETE" } as const;

/** A webhook can't change these. */
const SYSTEM_METADATA = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "managedFields",
] as const;

export function reviewOf(attempt: Attempt, phase: "mutate" | "validate"): Review {
  const { operation, kind, resource, subresource, view, old, options, deleteOptions } = attempt;
  let { object } = attempt;
  // As in Kubernetes, a name is generated after the mutating webhooks, which may choose one themselves.
  if (phase === "mutate" && options.isNameGenerated)
    object = { ...object, metadata: { ...object.metadata, name: undefined as never } };
  const { name, namespace } = object.metadata;
  const shown = (whole: ApiObject | undefined) => whole && (view?.show(whole) ?? whole);
  return {
    operation: OPERATIONS[operation],
    resource,
    subresource,
    body: view?.resource,
    namespace: resource === Namespaces ? name : namespace,
    name,
    object: operation === "delete" ? undefined : shown(object),
    old: shown(old),
    options,
    moreOptions: deleteOptions,
    conform: (patched) => conform(attempt, patched),
    equivalents: () =>
      equivalentsOf(kind).map((version) =>
        view ? { resource: version.resource, to: (same) => same, from: (same) => same } : version,
      ),
  };
}

function conform({ kind, view, object: before }: Attempt, patched: JsonObject): ApiObject {
  const object = convert(view?.resource ?? kind.resource, patched);
  if (!view) kind.setDefaults?.(object);
  matchUrl(object, { namespace: before.metadata.namespace });
  for (const key of SYSTEM_METADATA) Object.assign(object.metadata, { [key]: before.metadata[key] });
  return object;
}

/** Makes the attempt's own object what the webhooks made of it. */
export function takeBack({ object, view }: Attempt, review: Review): void {
  const mutated = review.object as ApiObject;
  if (view) {
    view.takeBack(object, mutated);
    return;
  }
  const name = mutated.metadata.name || object.metadata.name;
  for (const key of Object.keys(object)) delete (object as unknown as JsonObject)[key];
  Object.assign(object, mutated, { metadata: { ...mutated.metadata, name } });
}

/** The review of a request that sends an object about another, as an eviction is about a pod. */
export function creationOf<T extends ApiObject>(
  route: Pick<Review, "resource" | "subresource"> & { body: Resource<T> },
  object: T,
  options: WriteOptions,
): Review & { object: T } {
  const { namespace, name } = object.metadata;
  const conform = (patched: JsonObject) => {
    const mutated = convert(route.body, patched);
    matchUrl(mutated, { namespace, name });
    return mutated;
  };
  return { ...route, operation: "CREATE", namespace, name, object, options, conform };
}
