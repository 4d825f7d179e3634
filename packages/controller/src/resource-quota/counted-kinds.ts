import { discover, ObjectCache } from "@reddwarf/client";
import {
  type ApiObject,
  apiVersionOf,
  qualifiedName,
  type Resource,
  type ResourceEvent,
} from "@reddwarf/core";
import type { Context } from "../context";
import { byNamespace } from "../shared/ownership";
import type { Counted } from "./status";

interface Followed {
  readonly resource: Resource;
  /** Undefined until the first list, which is not awaited, so that a kind which can't be listed holds up no other. */
  cache?: ObjectCache<ApiObject>;
  /** Only for a watch of our own. */
  stop?: () => void;
}

/** The objects of the kinds that quotas count. A kind is watched from when a quota asks for it until it is withdrawn. */
export class CountedKinds {
  private readonly followed = new Map<string, Followed>();

  /** `onChange` is given a kind's qualified name, and a namespace unless the change may concern all. */
  constructor(
    private readonly context: Context,
    private readonly onChange: (kind: string, namespace?: string) => void,
  ) {
    context.kinds.observe({ onList: (resource) => this.reconsider(resource), onEvent: () => undefined });
  }

  /** Undefined if no namespaced kind that can be watched has this name, such as `deployments.apps`. */
  async objectsOf(kind: string, namespace: string): Promise<Counted | undefined> {
    if (!this.followed.has(kind)) {
      const { resources } = await discover(this.context.client);
      const found = resources.find(
        (each) => qualifiedName(each) === kind && each.namespaced && each.verbs.includes("watch"),
      );
      if (found && !this.followed.has(kind)) this.followed.set(kind, this.follow(kind, found));
    }
    const followed = this.followed.get(kind);
    return (
      followed && { resource: followed.resource, objects: followed.cache?.index(byNamespace)(namespace) }
    );
  }

  /** A kind has been listed, which may be because it is new, or gone, or served in another version. */
  private reconsider(listed: Resource): void {
    const kind = qualifiedName(listed);
    const { resource, stop } = this.followed.get(kind) ?? {};
    const served = this.context.kinds.resourceOf({ apiVersion: apiVersionOf(listed), kind: listed.kind });
    if (stop && served?.version !== resource?.version) {
      stop();
      this.followed.delete(kind);
    }
    if (!this.followed.has(kind)) this.onChange(kind);
  }

  private follow(kind: string, resource: Resource): Followed {
    const { watchSet } = this.context;
    const followed: Followed = { resource };
    const changed = ({ object }: ResourceEvent<ApiObject>) => this.onChange(kind, object.metadata.namespace);
    const listed = (cache: ObjectCache<ApiObject>) => {
      followed.cache = cache;
      this.onChange(kind);
    };
    // Outside the core group only the number of objects counts.
    if (!resource.group || watchSet.has(resource)) {
      const watch = watchSet.watch(resource);
      watch.subscribe(changed);
      void watch.synced.then(() => listed(watch.cache));
      return followed;
    }
    const [cache, stopping] = [new ObjectCache<ApiObject>(), new AbortController()];
    const pick = ({ metadata: { name, namespace, uid, resourceVersion, creationTimestamp } }: ApiObject) => ({
      metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
    });
    const replace = (objects: ApiObject[]) => {
      cache.replace(objects);
      listed(cache);
    };
    const apply = ({ type, object }: ResourceEvent<ApiObject>) =>
      changed(cache.apply({ type, object: pick(object) }));
    void watchSet.feed(resource, { metadataOnly: true, signal: stopping.signal }, { pick, replace, apply });
    followed.stop = () => stopping.abort();
    return followed;
  }
}
