import {
  type ApiObject,
  type Change,
  keyOf,
  Namespaces,
  type ObjectRef,
  qualifiedName,
  type Resource,
  timestamp,
} from "@reddwarf/core";
import { type Api, changesOf, find, readChanges } from "./api";
import { hasSameContent, withContentOf } from "./content";
import { planContents } from "./namespace";
import { revive } from "./revive";
import { stepFor, UndoError, type UndoPlan } from "./step";

/**
 * Works out how to give an object the content that it had at the revision `to`, and writes nothing. Without `to`,
 * that is before its deletion, or else before the last change that a person made to it.
 */
export async function planUndo(
  api: Api,
  resource: Resource,
  given: ObjectRef,
  { to }: { to?: string } = {},
): Promise<UndoPlan> {
  const ref = { namespace: resource.namespaced ? given.namespace : undefined, name: given.name };
  const title = `${resource.kind} ${keyOf(ref)}`;
  // Read first, so that a write from here on is a conflict, and isn't taken back unseen.
  const current = await find(api, resource, ref);
  if (current?.metadata.deletionTimestamp)
    throw new UndoError(`${title} is still being deleted: try again once it is gone`);
  const revision = to ?? (await revisionBeforeLastChange(api, resource, ref, title));
  const earlier = await find(api, resource, ref, revision);
  if (!earlier && !current) throw new UndoError(`${title} did not exist at revision ${revision}`);

  const { wanted, notes } = await replacementFor(api, current, earlier);
  const isSame = current && wanted && hasSameContent(current, wanted);
  const steps = isSame ? [] : [stepFor(resource, ref, current, wanted)];
  const wasDeleted = earlier && earlier.metadata.uid !== current?.metadata.uid;
  if (!wasDeleted || qualifiedName(resource) !== qualifiedName(Namespaces)) return { revision, steps, notes };
  const contents = await planContents(api, ref.name, revision);
  return { revision, steps: [...steps, ...contents.steps], notes: [...notes, ...contents.notes] };
}

async function replacementFor(api: Api, current: ApiObject | undefined, earlier: ApiObject | undefined) {
  if (!earlier) return { notes: ["It did not exist then, so it is deleted, with all that it owns or holds"] };
  if (current) return { wanted: withContentOf(earlier, current), notes: [] };
  const { object, notes } = await revive(api, earlier);
  return { wanted: object, notes };
}

async function revisionBeforeLastChange(
  api: Api,
  resource: Resource,
  ref: ObjectRef,
  title: string,
): Promise<string> {
  const query = { resource: qualifiedName(resource), ...ref };
  let isDeleted: boolean | undefined;
  let byController: Change | undefined;
  for await (const change of changesOf(api, { ...query, objects: true })) {
    const { before, after, isByPerson } = change;
    isDeleted ??= !after;
    const changesContent = !before || !after || !hasSameContent(before, after);
    // A deletion may take several writes, and the first is the one to go back before.
    if (isDeleted ? !before?.metadata.deletionTimestamp : changesContent && isByPerson)
      return justBefore(change);
    if (changesContent) byController ??= change;
    if (!before) break;
  }
  if (byController) return justBefore(byController);
  const { keptSince } = await readChanges(api, { ...query, limit: 1 });
  const start = timestamp(Date.parse(keptSince) + 999);
  throw new UndoError(`there is no change to ${title} to undo: history goes back to ${start}`);
}

const justBefore = ({ revision }: Change) => String(Number(revision) - 1);
