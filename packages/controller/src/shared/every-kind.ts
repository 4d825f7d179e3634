import {
  type ControllerContext,
  discover,
  type ObjectCache,
  type ServedResource,
  WorkQueue,
} from "@reddwarf/client";
import {
  type ApiObject,
  apiVersionOf,
  keyOf,
  type ObjectRef,
  type OwnerReference,
  qualifiedName,
  type Resource,
  type ResourceEvent,
  type StoredMeta,
} from "@reddwarf/core";

export interface Observer {
  /** Whether `onList` is to be given an object. No other is kept. */
  readonly wants?: (metadata: StoredMeta) => boolean;
  /** For a kind without a cache, at first and after each gap. What was deleted in a gap gets no event. */
  readonly onList: (resource: Resource, wanted: readonly StoredMeta[]) => void;
  readonly onEvent: (resource: Resource, event: ResourceEvent<ApiObject>) => void;
}

interface Followed {
  readonly resource: Resource;
  readonly cache?: ObjectCache<ApiObject>;
  readonly stop: () => void;
}

/** Too many, and too short-lived, to be worth following. */
const IGNORED = ["events", "events.events.k8s.io"];
/** A change to one of these changes what discovery lists. */
const DEFINING = ["customresourcedefinitions.apiextensions.k8s.io", "apiservices.apiregistration.k8s.io"];
/** A kind that can't be listed must not hold up the others for ever. */
const FIRST_LIST_MS_MAX = 30_000;
/** The news that a CRD is gone can overtake the deletions of its objects. */
const LAST_EVENTS_MS = 1000;

const keyOfKind = ({ group, kind }: Pick<Resource, "group" | "kind">) => `${group}/${kind}`;
const groupOf = (apiVersion: string) => apiVersion.slice(0, Math.max(apiVersion.indexOf("/"), 0));

/**
 * Follows every kind that discovery lists: through the cache that some controller has anyway, or else through
 * a watch of metadata that keeps nothing.
 */
export class EveryKind {
  /** Resolves once each kind has been listed. */
  readonly listed: Promise<void>;
  private markListed!: () => void;
  private readonly observers: Observer[] = [];
  private readonly followed = new Map<string, Followed>();
  private readonly discoveries: WorkQueue;

  constructor(private readonly context: ControllerContext) {
    const { logger, signal } = context;
    this.listed = new Promise((resolve) => (this.markListed = resolve));
    signal.addEventListener("abort", this.markListed);
    this.discoveries = new WorkQueue({
      concurrency: 1,
      signal,
      work: () => this.followAll(),
      onError: (_key, error) => logger.warn({ error: String(error) }, "discovery failed; retrying"),
    });
  }

  /** All observers must come before `start`. */
  observe(observer: Observer): void {
    this.observers.push(observer);
  }

  start(): void {
    this.discoveries.add("");
  }

  /** Whatever version the reference names. */
  resourceOf({ apiVersion, kind }: Pick<OwnerReference, "apiVersion" | "kind">): Resource | undefined {
    return this.followed.get(keyOfKind({ group: groupOf(apiVersion), kind }))?.resource;
  }

  /** From the cache that the observers' events come from, if the kind has one. */
  cached(resource: Resource, ref: ObjectRef): ApiObject | undefined {
    return this.followed.get(keyOfKind(resource))?.cache?.get(keyOf(ref));
  }

  get resources(): Resource[] {
    return [...this.followed.values()].map(({ resource }) => resource);
  }

  private async followAll(): Promise<void> {
    const { resources, staleGroups } = await discover(this.context.client);
    const served = new Map(resources.filter(isFollowable).map((resource) => [keyOfKind(resource), resource]));
    for (const [key, { resource, stop }] of this.followed) {
      const now = served.get(key);
      if (now ? apiVersionOf(now) === apiVersionOf(resource) : staleGroups.includes(resource.group)) continue;
      stop();
      this.followed.delete(key);
      for (const observer of this.observers) observer.onList(resource, []);
    }
    const lists = [...served]
      .filter(([key]) => !this.followed.has(key))
      .map(([key, resource]) => this.follow(key, resource));
    if (lists.length > 0) void Promise.all(lists).then(this.markListed);
    setTimeout(this.markListed, FIRST_LIST_MS_MAX).unref();
  }

  /** Resolves with the first list. */
  private follow(key: string, resource: Resource): Promise<void> {
    const { watchSet } = this.context;
    const isDefining = DEFINING.includes(qualifiedName(resource));
    const apply = (event: ResourceEvent<ApiObject>) => {
      if (isDefining) this.start();
      for (const observer of this.observers) observer.onEvent(resource, event);
    };
    if (watchSet.has(resource)) {
      const watch = watchSet.watch(resource);
      this.followed.set(key, { resource, cache: watch.cache, stop: watch.subscribe(apply) });
      return watch.synced;
    }

    const stopping = new AbortController();
    let isDropped = false;
    const stop = () => {
      isDropped = true;
      setTimeout(() => stopping.abort(), LAST_EVENTS_MS).unref();
    };
    const applyWhileDue = (event: ResourceEvent<ApiObject>) => {
      if (!isDropped || event.type === "DELETED") apply(event);
    };
    this.followed.set(key, { resource, stop });
    const pick = ({ metadata }: ApiObject) =>
      this.observers.some(({ wants }) => wants?.(metadata)) ? metadata : undefined;
    return new Promise((resolve) => {
      const replace = (wanted: StoredMeta[]) => {
        if (isDefining) this.start();
        if (!isDropped) for (const observer of this.observers) observer.onList(resource, wanted);
        resolve();
      };
      void watchSet.feed(
        resource,
        { metadataOnly: true, signal: stopping.signal },
        { pick, replace, apply: applyWhileDue, dropsManagedFields: true },
      );
    });
  }
}

function isFollowable(resource: ServedResource): boolean {
  return (
    ["list", "watch", "delete"].every((verb) => resource.verbs.includes(verb)) &&
    !IGNORED.includes(qualifiedName(resource))
  );
}
