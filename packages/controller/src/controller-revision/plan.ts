// The templates that a StatefulSet or a DaemonSet has had, in the form that `kubectl rollout` reads.
import {
  type ApiObject,
  controllerReference,
  type ControllerRevision,
  type DaemonSet,
  type Draft,
  isJsonObject,
  jsonEqual,
  type JsonObject,
  type PodTemplateSpec,
  type Resource,
  type StatefulSet,
} from "@reddwarf/core";
import { hashedName, hashOf, sortedJson } from "../shared/hash";
import { oldestFirst } from "../shared/order";

export type Versioned = DaemonSet | StatefulSet;

export interface VersionedKind<T extends Versioned> {
  readonly resource: Resource<T>;
  /** The label in which its revisions carry their hash. */
  readonly hashLabel: string;
}

export type Step =
  | { readonly op: "keep" | "renumber"; readonly revision: ControllerRevision }
  | { readonly op: "create"; readonly revision: Draft<ControllerRevision> }
  /** Another revision has the name that the template hashes to. */
  | { readonly op: "rehash" };

/** On a pod: the revision that it was made from. */
export const REVISION_LABEL = "controller-revision-hash";
export const revisionOf = ({ metadata }: ApiObject) => metadata.labels?.[REVISION_LABEL];

/** A StatefulSet's pods carry a revision's name as a label's value. */
const NAME_LENGTH_MAX = 63;

const lowestFirst = (a: ControllerRevision, b: ControllerRevision) =>
  a.revision - b.revision || oldestFirst(a, b);

/** What it takes for the set's template to be its latest revision. */
export function plan<T extends Versioned>(
  { resource, hashLabel }: VersionedKind<T>,
  set: T,
  owned: readonly ControllerRevision[],
  isNameTaken: (name: string) => boolean,
): Step {
  const { template } = set.spec;
  const sorted = owned.toSorted(lowestFirst);
  const next = (sorted.at(-1)?.revision ?? 0) + 1;
  const known = sorted.findLast((revision) => jsonEqual(templateOf(revision), template));
  if (known && known === sorted.at(-1)) return { op: "keep", revision: known };
  if (known) return { op: "renumber", revision: { ...known, revision: next } };

  const hash = hashOf([template, set.status.collisionCount ?? 0]);
  const name = hashedName(set.metadata.name, hash, NAME_LENGTH_MAX);
  if (isNameTaken(name)) return { op: "rehash" };
  const { namespace, annotations } = set.metadata;
  const labels = { ...template.metadata?.labels, [hashLabel]: hash };
  const ownerReferences = [controllerReference(resource, set)];
  // kubectl compares these bytes with its own, whose keys are sorted, to see whether an undo would change anything.
  const data = JSON.parse(
    sortedJson({ spec: { template: { ...template, $patch: "replace" } } }),
  ) as JsonObject;
  const metadata = { name, namespace, labels, annotations, ownerReferences };
  return { op: "create", revision: { metadata, data, revision: next } };
}

/** Undefined if it holds none: anyone may write a revision, and its data is not validated. */
export function templateOf({ data }: ControllerRevision): PodTemplateSpec | undefined {
  const patch = isJsonObject(data?.spec) ? data.spec.template : undefined;
  if (!isJsonObject(patch) || !isJsonObject(patch.spec)) return undefined;
  const { $patch: _directive, ...template } = patch;
  return template as unknown as PodTemplateSpec;
}

/** The oldest of those that are not in use, past the number that the set keeps. */
export function beyondHistory(
  { spec }: Versioned,
  owned: readonly ControllerRevision[],
  isInUse: (revision: ControllerRevision) => boolean,
): ControllerRevision[] {
  const { revisionHistoryLimit: limit = 10 } = spec;
  if (limit < 0) return [];
  const idle = owned.filter((revision) => !revision.metadata.deletionTimestamp && !isInUse(revision));
  return idle.sort(lowestFirst).slice(0, Math.max(idle.length - limit, 0));
}
