import type { Aggregator } from "../aggregation/aggregator";
import type { CustomKinds } from "../custom/registry";
import type { Endpoint } from "../rest/request";
import type { Store } from "../store/store";

/** All the endpoints there are at the moment, for the documents that describe them. */
export class Catalog {
  constructor(
    private readonly builtIn: readonly Endpoint[],
    private readonly customKinds: CustomKinds,
    private readonly store: Store,
    readonly aggregator: Aggregator,
  ) {}

  /** Takes in the CRDs that any server has accepted. Without a store, the documents say what is known. */
  async catchUp(): Promise<void> {
    await this.store.sync().catch(() => undefined);
    await this.aggregator.catchUp();
  }

  /** Returns a getter that calls `make` again only when the endpoints have changed. */
  derive<T>(make: (endpoints: readonly Endpoint[]) => T): () => T {
    let known: { custom: readonly Endpoint[]; value: T } | undefined;
    return () => {
      const custom = this.customKinds.endpoints();
      if (known?.custom !== custom) known = { custom, value: make([...this.builtIn, ...custom]) };
      return known.value;
    };
  }
}
