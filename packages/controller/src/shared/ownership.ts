import { type ControllerContext, ignoreNotFound, type Trigger, trigger } from "@reddwarf/client";
import {
  type ApiObject,
  controllerOf,
  controllerReference,
  jsonEqual,
  keyOf,
  type LabelRequirement,
  type Labels,
  type LabelSelector,
  matchesLabels,
  type OwnerReference,
  requirementsOf,
  type Resource,
} from "@reddwarf/core";
import { inParallel } from "./in-parallel";

export type Owner = ApiObject & { spec: { selector?: LabelSelector | Labels } };

/** A ReplicationController's selector is the labels themselves. */
export function selectorOf({ spec: { selector = {} } }: Owner): LabelRequirement[] {
  const isPlain = Object.values(selector).every((value) => typeof value === "string");
  return requirementsOf(isPlain ? { matchLabels: selector as Labels } : selector);
}

export const byNamespace = ({ metadata }: ApiObject) => metadata.namespace;

/** Objects that nothing controls are filed under their namespace alone. */
export const byController = (object: ApiObject) => controllerKey(object, controllerOf(object)?.uid);

export function controllerKey({ metadata }: ApiObject, uid = ""): string {
  return `${metadata.namespace ?? ""}/${uid}`;
}

/** What an owner must take on, and let go, so that it controls just what its selector matches. */
export function planClaims<T extends ApiObject>(
  owner: Owner,
  owned: readonly T[],
  orphans: readonly T[],
  belongs: (object: T) => boolean = () => true,
): { adopt: T[]; release: T[] } {
  if (owner.metadata.deletionTimestamp) return { adopt: [], release: [] };
  const selector = selectorOf(owner);
  const matches = (object: T) => matchesLabels(selector, object.metadata.labels) && belongs(object);
  return {
    adopt: orphans.filter((orphan) => !orphan.metadata.deletionTimestamp && matches(orphan)),
    release: owned.filter((object) => !matches(object)),
  };
}

/** The tie between a kind that selects by label, such as ReplicaSet, and the kind that it controls. */
export class Ownership<O extends Owner, T extends ApiObject> {
  private readonly dependents;
  private readonly controlledBy;

  constructor(
    private readonly ownerResource: Resource<O>,
    private readonly resource: Resource<T>,
    private readonly context: ControllerContext,
  ) {
    this.dependents = context.watchSet.watch(resource);
    this.controlledBy = this.dependents.cache.index(byController);
  }

  ownedBy(owner: O): T[] {
    return this.controlledBy(controllerKey(owner, owner.metadata.uid));
  }

  /** Wakes the owners that could adopt an object. */
  orphanTrigger(): Trigger {
    const ownersIn = this.context.watchSet.watch(this.ownerResource).cache.index(byNamespace);
    return trigger(this.resource, ({ type, object, previous }) => {
      if (type === "DELETED" || controllerOf(object)) return [];
      const { namespace = "", labels } = object.metadata;
      if (previous && !controllerOf(previous) && jsonEqual(previous.metadata.labels, labels)) return [];
      return ownersIn(namespace)
        .filter((owner) => matchesLabels(selectorOf(owner), labels))
        .map((owner) => keyOf(owner.metadata));
    });
  }

  /**
   * Adopts and releases, by the selector and by what else `belongs` asks of an object.
   * Resolves with false if the owner turns out to be gone or going.
   */
  async claim(owner: O, belongs?: (object: T) => boolean): Promise<boolean> {
    const { adopt, release } = planClaims(
      owner,
      this.ownedBy(owner),
      this.controlledBy(controllerKey(owner)),
      belongs,
    );
    // An owner that was deleted with its dependents orphaned may still look alive in the cache.
    if (adopt.length > 0 && !(await this.isAlive(owner))) return false;
    const reference = controllerReference(this.ownerResource, owner);
    const others = ({ metadata }: T) =>
      (metadata.ownerReferences ?? []).filter(({ uid }) => uid !== reference.uid);
    await inParallel(adopt, (object) => this.setOwners(object, [...others(object), reference]));
    await inParallel(release, (object) => this.setOwners(object, others(object)));
    return true;
  }

  private async isAlive({ metadata }: O): Promise<boolean> {
    const live = await this.context.client.find(this.ownerResource, metadata);
    return live?.metadata.uid === metadata.uid && !live.metadata.deletionTimestamp;
  }

  private async setOwners({ metadata }: T, ownerReferences: OwnerReference[]): Promise<void> {
    const patch = { metadata: { resourceVersion: metadata.resourceVersion, ownerReferences } };
    await this.dependents.shows(
      await this.context.client.patch(this.resource, metadata, patch).catch(ignoreNotFound),
    );
  }
}
