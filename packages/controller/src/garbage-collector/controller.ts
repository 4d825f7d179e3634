import { ignoreNotFound, workQueueFor } from "@reddwarf/client";
import {
  type ApiObject,
  jsonEqual,
  type Resource,
  type ResourceEvent,
  type StoredMeta,
} from "@reddwarf/core";
import type { Context } from "../context";
import { inParallel } from "../shared/in-parallel";
import { FOREGROUND, Graph, isOfInterest, type Item, itemOf, ORPHAN } from "./graph";
import { Owners } from "./owners";
import { planCollecting, planFinalizing } from "./plan";

/** Deletes what has lost its owners, and carries out foreground and orphaning deletions. */
export function runGarbageCollector(context: Context): Promise<void> {
  const collector = new Collector(context);
  context.kinds.observe({
    wants: isOfInterest,
    onList: (resource, wanted) => collector.onList(resource, wanted),
    onEvent: (resource, event) => collector.onEvent(resource, event),
  });
  return collector.queue.stopped;
}

class Collector {
  /** Of uids. */
  readonly queue;
  private readonly graph = new Graph();
  private readonly owners;

  constructor(private readonly context: Context) {
    this.owners = new Owners(context);
    this.queue = workQueueFor(
      { name: "garbage-collector", concurrency: 32, work: (uid) => this.reconcile(uid) },
      context,
    );
  }

  onEvent(resource: Resource, { type, object: { metadata } }: ResourceEvent<ApiObject>): void {
    const isGone = type === "DELETED";
    const changed = this.update(
      metadata.uid,
      !isGone && isOfInterest(metadata) ? itemOf(resource, metadata) : undefined,
    );
    if (isGone && this.graph.hasDependents(metadata.uid)) this.owners.noteDeleted(metadata.uid);
    if (isGone || (changed && metadata.deletionTimestamp)) this.doubt(metadata.uid);
  }

  onList(resource: Resource, wanted: readonly StoredMeta[]): void {
    const listed = new Set(wanted.map(({ uid }) => uid));
    const doubted = new Set<string>();
    for (const metadata of wanted) this.update(metadata.uid, itemOf(resource, metadata));
    for (const item of this.graph.all()) {
      if (item.resource === resource && !listed.has(item.uid)) this.update(item.uid, undefined);
      for (const { kind, uid } of item.owners) if (kind === resource.kind) doubted.add(uid);
    }
    for (const uid of doubted) this.doubt(uid);
  }

  /** Says whether the change matters. */
  private update(uid: string, item: Item | undefined): boolean {
    const previous = this.graph.set(uid, item);
    const essence = (of: Item | undefined) => of && [of.isDeleting, of.finalizers, of.owners];
    if (jsonEqual(essence(item), essence(previous))) return false;
    if (item) this.queue.add(uid);
    for (const owner of previous?.owners ?? []) {
      if (this.graph.get(owner.uid)?.isDeleting) this.queue.add(owner.uid);
      if (!this.graph.hasDependents(owner.uid)) this.owners.release(owner.uid);
    }
    return true;
  }

  private doubt(ownerUid: string): void {
    this.owners.forget(ownerUid);
    for (const dependent of this.graph.dependentsOf(ownerUid)) this.queue.add(dependent.uid);
  }

  /** Every write names the version that it was decided on, so an object that has found a new owner is safe. */
  private async reconcile(uid: string): Promise<void> {
    const { client, kinds } = this.context;
    await kinds.listed;
    const item = this.graph.get(uid);
    if (!item) return;
    const step = item.isDeleting
      ? planFinalizing(item, this.graph)
      : planCollecting(
          item,
          await Promise.all(item.owners.map((owner) => this.owners.stateOf(owner, item))),
          this.graph,
        );
    const without = (finalizer: string) => ({
      finalizers: item.finalizers.filter((name) => name !== finalizer),
    });
    switch (step?.op) {
      case "delete": {
        const options = {
          propagationPolicy: step.policy,
          preconditions: { resourceVersion: item.resourceVersion },
        };
        await client.delete(item.resource, item, options).catch(ignoreNotFound);
        return;
      }
      case "set-owners":
        return this.patch(item, { ownerReferences: step.owners });
      case "orphan-dependents":
        await this.orphanDependents(item);
        return this.patch(item, without(ORPHAN));
      case "release":
        return this.patch(item, without(FOREGROUND));
    }
  }

  /** From fresh lists: a dependent that a watch had yet to show would be deleted, though it was meant to stay. */
  private async orphanDependents({ uid, namespace }: Item): Promise<void> {
    const { client, kinds } = this.context;
    for (const resource of kinds.resources.filter(({ namespaced }) => namespaced || !namespace)) {
      const { items } = await client.list(resource, { namespace, metadataOnly: true });
      const dependents = items
        .map(({ metadata }) => itemOf(resource, metadata))
        .filter(({ owners }) => owners.some((owner) => owner.uid === uid));
      await inParallel(dependents, (dependent) =>
        this.patch(dependent, { ownerReferences: dependent.owners.filter((owner) => owner.uid !== uid) }),
      );
    }
  }

  private async patch(item: Item, change: object): Promise<void> {
    const metadata = { resourceVersion: item.resourceVersion, ...change };
    await this.context.client.patch(item.resource, item, { metadata }).catch(ignoreNotFound);
  }
}
