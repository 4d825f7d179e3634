import { type ControllerContext, ignoreNotFound, type Trigger, trigger } from "@reddwarf/client";
import { type EndpointSlice, EndpointSlices, serviceKeyOf } from "@reddwarf/core";
import { isNamespaceTerminating } from "../shared/errors";
import { MANAGED_BY_LABEL, type Step } from "./packing";

/** The slices that one controller manages. Those of others it never touches. */
export class ManagedSlices {
  private readonly watch;
  private readonly ofService;

  constructor(
    private readonly manager: string,
    private readonly context: ControllerContext,
  ) {
    this.watch = context.watchSet.watch(EndpointSlices);
    this.ofService = this.watch.cache.index(serviceKeyOf);
  }

  of(serviceKey: string): EndpointSlice[] {
    return this.ofService(serviceKey).filter((slice) => this.manages(slice));
  }

  /** Wakes a slice's Service, and the one whose slice it was before an edit. */
  trigger(): Trigger {
    return trigger(EndpointSlices, ({ object, previous = object }) =>
      [object, previous].filter((slice) => this.manages(slice)).flatMap((slice) => serviceKeyOf(slice) ?? []),
    );
  }

  /** Ends only when the cache shows the writes, so that the next pass makes no second copy of a slice. */
  async apply(steps: readonly Step[]): Promise<void> {
    const written: (EndpointSlice | undefined)[] = [];
    try {
      for (const step of steps) written.push(await this.write(step));
    } catch (error) {
      if (!isNamespaceTerminating(error)) throw error;
    } finally {
      for (const slice of written) await this.watch.shows(slice);
    }
  }

  private write({ op, slice }: Step): Promise<EndpointSlice | undefined> {
    const { client } = this.context;
    if (op === "create") return client.create(EndpointSlices, slice);
    if (op === "update") return client.update(EndpointSlices, slice).catch(ignoreNotFound);
    return client.delete(EndpointSlices, slice.metadata).catch(ignoreNotFound);
  }

  private manages({ metadata }: EndpointSlice): boolean {
    return metadata.labels?.[MANAGED_BY_LABEL] === this.manager;
  }
}
