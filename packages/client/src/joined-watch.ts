import type { ApiObject, Resource } from "@reddwarf/core";
import { ObjectCache } from "./object-cache";
import { type SharedWatch, SingleWatch } from "./shared-watch";
import type { Subscriber } from "./subscription";

export type Namespaces = readonly [string, ...string[]];

/** The watches of one kind in several namespaces, seen as one. Its cache shares their objects. */
export class JoinedWatch<T extends ApiObject> implements SharedWatch<T> {
  readonly cache = new ObjectCache<T>();
  readonly synced: Promise<void>;
  readonly stopped: Promise<void>;
  private readonly parts: [SingleWatch<T>, ...SingleWatch<T>[]];

  constructor(
    readonly resource: Resource<T>,
    private readonly namespaces: Namespaces,
    watchIn: (namespace: string) => SingleWatch<T>,
  ) {
    const [first, ...others] = namespaces;
    this.parts = [watchIn(first), ...others.map(watchIn)];
    this.subscribe((event) => this.cache.apply(event));
    this.synced = Promise.all(this.parts.map(({ synced }) => synced)).then(() => undefined);
    this.stopped = Promise.all(this.parts.map(({ stopped }) => stopped)).then(() => undefined);
  }

  subscribe(subscriber: Subscriber<T>): () => void {
    return SingleWatch.subscribeTo(this.parts, subscriber);
  }

  async shows(written: ApiObject | undefined): Promise<void> {
    await this.parts[this.namespaces.indexOf(written?.metadata.namespace ?? "")]?.shows(written);
  }
}
