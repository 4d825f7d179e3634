import { setTimeout } from "node:timers/promises";
import { APIServices, apiVersionOf, isConditionTrue, jsonEqual, qualifiedName } from "@reddwarf/core";
import type { KeyPair } from "@reddwarf/daemon";
import { compareVersions } from "../custom/version-order";
import { lookUp, lookUpAll } from "../kinds/storage";
import type { Store } from "../store/store";
import { AVAILABLE } from "./kind";
import { Remote } from "./remote";

export const API_SERVICES = qualifiedName(APIServices);
const CATCH_UP_MS_MAX = 1000;

/** The group versions that APIServices hand to other servers. It is derived from the cache on demand. */
export class Aggregator {
  private revision = -1;
  private byApiVersion = new Map<string, Remote>();

  constructor(
    private readonly store: Store,
    private readonly identity: () => Promise<KeyPair>,
  ) {}

  /** The one that serves a path at or under `/apis/GROUP/VERSION`. */
  remoteFor(path: string): Remote | undefined {
    const remotes = this.current();
    if (remotes.size === 0) return undefined;
    const [, root, group = "", version = ""] = path.split("/", 4);
    return root === "apis" ? remotes.get(`${group}/${version}`) : undefined;
  }

  /** In the order of discovery. */
  remotes(): Remote[] {
    return [...this.current().values()].sort(
      (a, b) =>
        b.spec.groupPriorityMinimum - a.spec.groupPriorityMinimum ||
        b.spec.versionPriority - a.spec.versionPriority ||
        compareVersions(a.version, b.version),
    );
  }

  /** Briefly waits for those that another API server has found available first, so that discovery agrees with their status. */
  async catchUp(): Promise<void> {
    const behind = this.remotes().filter(({ group, version, resources }) => {
      const { status } = lookUp(this.store, APIServices, { name: `${version}.${group}` }) ?? {};
      return !resources && isConditionTrue(status?.conditions, AVAILABLE);
    });
    if (behind.length === 0) return;
    await Promise.race([
      Promise.all(behind.map((remote) => remote.probe())),
      setTimeout(CATCH_UP_MS_MAX, undefined, { ref: false }),
    ]);
  }

  private current(): ReadonlyMap<string, Remote> {
    const revision = this.store.revisionOf(API_SERVICES);
    if (revision === this.revision) return this.byApiVersion;
    const before = this.byApiVersion;
    this.revision = revision;
    this.byApiVersion = new Map();
    for (const { spec } of lookUpAll(this.store, APIServices)) {
      const { service, group = "", version = "" } = spec;
      // Handing over these two could not be undone.
      if (!service || group === "" || group === APIServices.group) continue;
      const key = apiVersionOf({ group, version });
      const known = before.get(key);
      this.byApiVersion.set(
        key,
        known && jsonEqual(known.spec, spec) ? known : new Remote(this.store, spec, this.identity),
      );
    }
    return this.byApiVersion;
  }
}
