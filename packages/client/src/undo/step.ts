import {
  type ApiObject,
  holdsSecrets,
  masked,
  type ObjectRef,
  qualifiedName,
  type Resource,
} from "@reddwarf/core";
import { contentOf } from "./content";

export interface UndoStep {
  readonly resource: Resource;
  readonly ref: ObjectRef;
  readonly action: "create" | "update" | "delete";
  /** For showing: the content as it is and as it will be, with a Secret's values masked. */
  readonly before: ApiObject | undefined;
  readonly after: ApiObject | undefined;
  /** For writing: the object that the plan saw, and what is to take its place. */
  readonly current: ApiObject | undefined;
  readonly wanted: ApiObject | undefined;
}

export interface UndoPlan {
  /** The revision whose state comes back. */
  readonly revision: string;
  /** In order. There are none if nothing differs. */
  readonly steps: readonly UndoStep[];
  /** What can't be brought back, or comes back different. */
  readonly notes: readonly string[];
}

/** An undo that can't be planned, with the reason in a person's words. */
export class UndoError extends Error {
  override readonly name = "UndoError";
}

export function stepFor(
  resource: Resource,
  ref: ObjectRef,
  current: ApiObject | undefined,
  wanted: ApiObject | undefined,
): UndoStep {
  const [before, after] = [current && contentOf(current), wanted && contentOf(wanted)];
  const shown = holdsSecrets(qualifiedName(resource))
    ? { before: before && masked(before), after: after && masked(after, before) }
    : { before, after };
  const action = current && wanted ? "update" : wanted ? "create" : "delete";
  return { resource, ref: { namespace: ref.namespace, name: ref.name }, action, ...shown, current, wanted };
}
