import {
  type CustomResourceDefinition,
  CustomResourceDefinitions,
  getOwn,
  qualifiedName,
  StatusError,
} from "@reddwarf/core";
import type { ResourceUrl } from "../http/resource-url";
import { noSuchRoute } from "../rest/errors";
import { Lister } from "../rest/list";
import type { ApiRequest, Endpoint, Reply, Verb } from "../rest/request";
import type { Services } from "../rest/services";
import { splitKey, storageKey } from "../store/stored-object";
import { BUILT_IN_DEFINITIONS } from "./built-in";
import { ServedDefinition, type Surroundings } from "./served-definition";
import { compareVersions } from "./version-order";

export const DEFINITIONS = qualifiedName(CustomResourceDefinitions);
const ATTEMPTS_MAX = 8;

/** The kinds that CRDs define. It is derived from the cache on demand, so it is as current as any read. */
export class CustomKinds {
  private readonly served = new Map<string, ServedDefinition>();
  private readonly surroundings: Surroundings;
  private listed: { definitions: readonly ServedDefinition[]; endpoints: readonly Endpoint[] } = {
    definitions: [],
    endpoints: [],
  };

  constructor(
    private readonly services: Services,
    private readonly builtIn = BUILT_IN_DEFINITIONS,
  ) {
    this.surroundings = {
      services,
      lister: new Lister(services.store),
      isInForce: (definition) => this.find(definition.name) === definition,
    };
  }

  /** The definition in force for `PLURAL.GROUP`. Retires the one that it replaces. */
  find(name: string): ServedDefinition | undefined {
    const known = this.served.get(name);
    const describe = getOwn(this.builtIn, name);
    const stored = describe ? undefined : this.services.store.get(storageKey(DEFINITIONS, { name }));
    if (known && known.stored === stored) return known;
    const definition = (stored?.parse() ?? describe?.()) as CustomResourceDefinition | undefined;
    if (stored && definition && known?.follow(stored, definition)) return known;
    const next = definition && new ServedDefinition(definition, stored, this.surroundings);
    if (next) this.served.set(name, next);
    else this.served.delete(name);
    known?.retire();
    return next;
  }

  /** Retires the definitions that have changed or gone. */
  refresh(): void {
    for (const name of [...this.served.keys()]) this.find(name);
  }

  /** By group, and the preferred version first. The same array is returned for as long as it holds. */
  endpoints(): readonly Endpoint[] {
    const names = this.services.store.select(DEFINITIONS, {}).map(({ key }) => splitKey(key)[2]);
    const definitions = [...new Set([...Object.keys(this.builtIn), ...names])].flatMap(
      (name) => this.find(name) ?? [],
    );
    const { definitions: before } = this.listed;
    if (definitions.length !== before.length || definitions.some((each, index) => each !== before[index]))
      this.listed = {
        definitions,
        endpoints: definitions.flatMap(({ endpoints }) => endpoints).sort(inDiscoveryOrder),
      };
    return this.listed.endpoints;
  }

  /**
   * Serves a request under the definition in the cache, which another server may just have changed. A commit
   * checks that. Any other outcome counts only if the definition is still the same once the cache is current.
   */
  async serve(url: ResourceUrl, verb: Verb | undefined, request: ApiRequest): Promise<Reply> {
    const name = qualifiedName(url);
    for (let attempt = 1; ; attempt++) {
      const definition = this.find(name);
      const isOutdated = () => attempt < ATTEMPTS_MAX && this.find(name) !== definition;
      try {
        if (!definition) throw noSuchRoute();
        // A watch from a known revision is the one read that doesn't catch up by itself.
        if (verb === "watch") await this.services.store.sync();
        const reply = await definition.router.handlerFor(url, verb)(request);
        if (reply.type === "watch" && this.find(name) === definition) return definition.adopt(reply);
        if (reply.type === "watch") reply.watcher.close();
        else if ((verb !== "get" && verb !== "list") || !isOutdated()) return reply;
      } catch (error) {
        if (!(error instanceof StatusError) || error.code >= 500) throw error;
        await this.services.store.sync();
        if (!isOutdated()) throw error;
      }
      request.warnings.clear();
    }
  }
}

function inDiscoveryOrder({ resource: a }: Endpoint, { resource: b }: Endpoint): number {
  return a.group === b.group ? compareVersions(a.version, b.version) : a.group < b.group ? -1 : 1;
}
