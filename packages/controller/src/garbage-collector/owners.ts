import { type ApiObject, keyOf, type OwnerReference, type Resource } from "@reddwarf/core";
import type { Context } from "../context";
import { awaitsDependents, type Item, itemOf } from "./graph";
import type { OwnerState } from "./plan";

/**
 * Finds out what has become of owners. A cache is believed when it says that one is alive. Anything else is
 * asked of the server, once for all of an owner's dependents.
 */
export class Owners {
  /** By uid, then by the rest of the reference, which may be wrong in one dependent and right in another. */
  private readonly answers = new Map<string, Map<string, Promise<OwnerState>>>();
  /** The uids of those that were seen to go. Nobody can be asked about them once their CRD has gone too. */
  private readonly deleted = new Set<string>();

  constructor(private readonly context: Context) {}

  async stateOf(owner: OwnerReference, dependent: Item): Promise<OwnerState> {
    const { kinds, client } = this.context;
    const resource = kinds.resourceOf(owner);
    if (!resource) return this.deleted.has(owner.uid) ? "gone" : "alive";
    if (resource.namespaced && !dependent.namespace) {
      this.warnOfScope(owner, dependent);
      return "alive";
    }
    const ref = { namespace: resource.namespaced ? dependent.namespace : undefined, name: owner.name };
    const judge = (object: ApiObject | undefined) => stateOf(resource, owner.uid, object);
    if (judge(kinds.cached(resource, ref)) === "alive") return "alive";

    const answers = this.answers.get(owner.uid) ?? new Map<string, Promise<OwnerState>>();
    const key = `${resource.group}/${resource.kind}/${keyOf(ref)}`;
    const answer = answers.get(key) ?? client.find(resource, ref).then(judge);
    this.answers.set(owner.uid, answers.set(key, answer));
    return answer.catch((error: unknown) => {
      answers.delete(key);
      throw error;
    });
  }

  noteDeleted(uid: string): void {
    this.deleted.add(uid);
  }

  /** For when an owner has no more dependents. */
  release(uid: string): void {
    this.forget(uid);
    this.deleted.delete(uid);
  }

  /** For when an owner may have changed. */
  forget(uid: string): void {
    this.answers.delete(uid);
  }

  private warnOfScope({ kind, name }: OwnerReference, dependent: Item): void {
    const message = `Its owner, ${kind} "${name}", would be in a namespace and it is in none, so it is never collected.`;
    const object = { metadata: { ...dependent, finalizers: [], creationTimestamp: "" } };
    this.context.events.record(dependent.resource, object, {
      type: "Warning",
      reason: "OwnerRefInvalidNamespace",
      message,
    });
  }
}

function stateOf(resource: Resource, uid: string, object: ApiObject | undefined): OwnerState {
  if (object?.metadata.uid !== uid) return "gone";
  return awaitsDependents(itemOf(resource, object.metadata)) ? "waiting" : "alive";
}
