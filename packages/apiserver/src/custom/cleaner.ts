import { type CustomResourceDefinition, isNotFound } from "@reddwarf/core";
import type { DaemonContext } from "@reddwarf/daemon";
import type { Kind } from "../kinds/kind";
import { fromStored } from "../kinds/storage";
import { deleteObject, isReadyToGo } from "../rest/delete";
import { type Services, transact } from "../rest/services";
import { ownWriteOptions } from "../setup/seed";
import type { Watcher } from "../store/cache/watcher";
import { splitKey, type StoredObject } from "../store/stored-object";
import { CLEANUP_FINALIZER, definitionKind, noteCleanedUp } from "./definition/kind";
import { type CustomKinds, DEFINITIONS } from "./registry";

const DELETES_AT_ONCE = 64;
const RETRY_MS = 1000;

/**
 * Ends the watches of a CRD that changes, and removes the objects of one that is deleted. Every API server runs
 * one, and all that it needs is in the store, so any of them finishes what another began.
 */
export class Cleaner {
  private readonly terminating = new WeakMap<StoredObject, boolean>();
  private readonly marked = new WeakSet<StoredObject>();
  private wake: () => void = () => undefined;

  constructor(
    private readonly services: Services,
    private readonly kinds: CustomKinds,
  ) {}

  async run({ logger, signal }: DaemonContext): Promise<void> {
    const { store } = this.services;
    signal.addEventListener("abort", () => this.wake());
    while (!signal.aborted) {
      this.kinds.refresh();
      const doomed = store.select(DEFINITIONS, {}).filter((stored) => this.isTerminating(stored));
      const changed = new Promise<void>((resolve) => (this.wake = resolve));
      const watchers = [DEFINITIONS, ...doomed.map(({ key }) => splitKey(key)[2])].map((name) =>
        this.wakeOnChange(name),
      );
      let retry;
      try {
        for (const stored of doomed) await this.clean(stored);
      } catch (error) {
        logger.warn({ error: String(error) }, "could not remove the objects of a deleted CRD");
        retry = setTimeout(this.wake, RETRY_MS).unref();
      }
      await changed;
      clearTimeout(retry);
      for (const watcher of watchers) watcher.close();
    }
  }

  private wakeOnChange(collection: string): Watcher {
    const { store } = this.services;
    const watcher = store.watch(collection, {}, store.revision);
    watcher.servesClient = false;
    watcher.onReady = this.wake;
    return watcher;
  }

  private isTerminating(stored: StoredObject): boolean {
    if (!this.terminating.has(stored)) {
      const { deletionTimestamp, finalizers = [] } = stored.json.includes(CLEANUP_FINALIZER)
        ? stored.parse().metadata
        : {};
      this.terminating.set(stored, Boolean(deletionTimestamp) && finalizers.includes(CLEANUP_FINALIZER));
    }
    return this.terminating.get(stored) ?? false;
  }

  /** No create is committed after the CRD's mark, so a cache that shows the mark holds every object there will be. */
  private async clean(stored: StoredObject): Promise<void> {
    const { store } = this.services;
    // Otherwise the objects may be those of a new CRD of the same name. The change has woken the next round.
    if (store.get(stored.key) !== stored) return;
    const { metadata, spec } = fromStored(definitionKind, stored);
    // The objects are handled as they are stored, so that a webhook which is gone can't keep them.
    const kind: Kind = {
      resource: { ...spec.names, group: spec.group, version: "", namespaced: spec.scope === "Namespaced" },
      columns: [],
    };
    const objects = store.select(metadata.name, {}).filter((object) => !this.marked.has(object));
    for (let at = 0; at < objects.length; at += DELETES_AT_ONCE)
      await Promise.all(objects.slice(at, at + DELETES_AT_ONCE).map((object) => this.remove(kind, object)));
    if (store.select(metadata.name, {}).length === 0) await this.release(metadata).catch(unlessGone);
  }

  private async remove(kind: Kind, object: StoredObject): Promise<void> {
    const { namespace, name, uid } = object.parse().metadata;
    const how = { preconditions: { uid } };
    const deleted = await deleteObject(
      { ...this.services, admission: [] },
      kind,
      { namespace, name },
      how,
      ownWriteOptions(),
    ).catch(unlessGone);
    if (deleted && !deleted.isGone) this.marked.add(deleted.stored);
  }

  private async release({ name, uid }: CustomResourceDefinition["metadata"]): Promise<void> {
    // Nothing is validated here, so this has no need of what the kind loads for that.
    await transact(
      this.services,
      { ...definitionKind, aroundWrite: undefined },
      { name },
      ownWriteOptions(),
      (current) => {
        if (!current || !this.isTerminating(current)) return undefined;
        const object = fromStored(definitionKind, current);
        if (object.metadata.uid !== uid) return undefined;
        noteCleanedUp(object);
        return { op: isReadyToGo(definitionKind, object) ? "delete" : "put", object };
      },
    );
  }
}

function unlessGone(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
}
