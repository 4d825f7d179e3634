import {
  type APIService,
  type APIServiceCondition,
  APIServices,
  ConfigMaps,
  type CustomResourceDefinition,
  isNotFound,
  jsonEqual,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import type { DaemonContext } from "@reddwarf/daemon";
import { DEFINITIONS } from "../custom/registry";
import { configMapKind } from "../kinds/core/config-map";
import { fromStored, lookUp, lookUpAll } from "../kinds/storage";
import type { Endpoint } from "../rest/request";
import { type Services, transact } from "../rest/services";
import { ensureObject, ownWriteOptions } from "../setup/seed";
import type { StoredObject } from "../store/stored-object";
import { type Aggregator, API_SERVICES } from "./aggregator";
import {
  AUTHENTICATION_MAP,
  authenticationData,
  type Authorities,
  mendAuthentication,
} from "./authentication";
import { apiServiceKind, LOCAL } from "./kind";
import type { Remote } from "./remote";

const AUTOMANAGED = "kube-aggregator.kubernetes.io/automanaged";
/** It has no entry, so that a metrics server can be installed with one of its own. */
const METRICS_GROUP = "metrics.k8s.io";
const TICK_MS = 1000;

type Entry = ReturnType<typeof localEntry>;

function localEntry(group: string, version: string, isCustom: boolean) {
  return {
    metadata: { name: `${version}.${group}`, labels: { [AUTOMANAGED]: isCustom ? "true" : "onstart" } },
    spec: {
      group,
      version,
      groupPriorityMinimum: isCustom ? 1000 : 17_000,
      versionPriority: isCustom ? 100 : 15,
    },
  };
}

/**
 * Keeps an APIService for each group version that is served here, the Available condition of the others, and the
 * ConfigMap that aggregated servers read. Every API server runs one.
 */
export class Registrar {
  private readonly builtIn: readonly Entry[];
  private readonly ofDefinitions = new WeakMap<StoredObject, Entry[]>();
  private wake: () => void = () => undefined;

  constructor(
    private readonly services: Services,
    private readonly aggregator: Aggregator,
    endpoints: readonly Endpoint[],
    private readonly authorities: Authorities,
  ) {
    this.builtIn = endpoints
      .filter(({ resource }) => resource.group !== METRICS_GROUP)
      .map(({ resource }) => localEntry(resource.group, resource.version, false));
  }

  /** Sleeps until something changes, unless there are servers to probe. */
  async run({ logger, signal }: DaemonContext): Promise<void> {
    const { store } = this.services;
    const complain = (error: unknown) => {
      if (!signal.aborted && !isNotFound(error))
        logger.warn({ error: String(error) }, "could not update the APIServices");
    };
    signal.addEventListener("abort", () => this.wake());
    while (!signal.aborted) {
      const changed = new Promise<void>((resolve) => (this.wake = resolve));
      const watchers = [
        store.watch(API_SERVICES, {}, store.revision),
        store.watch(DEFINITIONS, {}, store.revision),
        store.watch(ConfigMaps.plural, { namespace: AUTHENTICATION_MAP.namespace }, store.revision),
      ];
      for (const watcher of watchers) Object.assign(watcher, { servesClient: false, onReady: this.wake });
      const remotes = this.aggregator.remotes();
      for (const remote of remotes) if (remote.isDue) this.check(remote).catch(complain);
      const isDone = await this.register().then(() => true, complain);
      const tick = remotes.length > 0 || !isDone ? setTimeout(this.wake, TICK_MS).unref() : undefined;
      await changed;
      clearTimeout(tick);
      for (const watcher of watchers) watcher.close();
    }
  }

  async register(): Promise<void> {
    const { services, authorities } = this;
    const wanted = this.wanted();
    const locals = lookUpAll(services.store, APIServices).filter(({ spec }) => !spec.service);
    const isLeftOver = ({ metadata, spec }: APIService) =>
      !spec.service && metadata.labels?.[AUTOMANAGED] === "true" && !this.wanted().has(metadata.name);
    const present = new Set(locals.map(({ metadata }) => metadata.name));
    const map = { metadata: AUTHENTICATION_MAP, data: authenticationData(authorities) };
    await Promise.all([
      ensureObject(services, configMapKind, map, (kept) => mendAuthentication(kept, authorities)),
      ...[...wanted].flatMap(([name, entry]) =>
        present.has(name) ? [] : ensureObject(services, apiServiceKind, entry),
      ),
      ...locals.map(async (local) => {
        if (!wanted.has(local.metadata.name) && isLeftOver(local)) await this.remove(local, isLeftOver);
        else await this.report(local, LOCAL);
      }),
    ]);
  }

  private wanted(): Map<string, Entry> {
    const custom = this.services.store.select(DEFINITIONS, {}).flatMap((stored) => {
      let entries = this.ofDefinitions.get(stored);
      if (!entries) {
        const { group, versions } = (stored.parse() as CustomResourceDefinition).spec;
        entries = versions.filter(({ served }) => served).map(({ name }) => localEntry(group, name, true));
        this.ofDefinitions.set(stored, entries);
      }
      return entries;
    });
    return new Map([...custom, ...this.builtIn].map((entry) => [entry.metadata.name, entry]));
  }

  private async check(remote: Remote): Promise<void> {
    await remote.probe();
    const { spec, condition, group, version } = remote;
    const stored = lookUp(this.services.store, APIServices, { name: `${version}.${group}` });
    if (stored && condition && jsonEqual(stored.spec, spec)) await this.report(stored, condition);
  }

  /** Unless the APIService has it already, or has changed since it was seen. */
  private async report(seen: APIService, condition: APIServiceCondition): Promise<void> {
    const conditions = withCondition(seen.status.conditions, condition, timestamp());
    if (jsonEqual(conditions, seen.status.conditions)) return;
    await transact(this.services, apiServiceKind, seen.metadata, ownWriteOptions(), (current) => {
      if (String(current?.revision) !== seen.metadata.resourceVersion) return undefined;
      return { op: "put", object: { ...seen, status: { conditions } } };
    });
  }

  private async remove({ metadata }: APIService, isLeftOver: (object: APIService) => boolean): Promise<void> {
    await transact(this.services, apiServiceKind, metadata, ownWriteOptions(), (current) => {
      const object = current && fromStored(apiServiceKind, current);
      return object && isLeftOver(object) ? { op: "delete", object } : undefined;
    });
  }
}
