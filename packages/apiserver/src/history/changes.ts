import { pause } from "@reddwarf/client";
import { type ApiObject, type Change, type ChangeList, holdsSecrets, masked } from "@reddwarf/core";
import { authorize, type Authorizer } from "../auth/authorizer";
import type { User } from "../auth/user";
import { badRequest } from "../rest/errors";
import { integerParameter, switchParameter } from "../rest/options";
import type { ChangeHeader } from "../store/backend";
import type { Store } from "../store/store";
import { splitKey, type StoredObject } from "../store/stored-object";
import { timeParameter } from "./at";
import { authorOf, summaryOf } from "./describe";
import type { Past } from "./past";
import { hasHistory } from "./policy";

const [LIMIT, LIMIT_MAX] = [100, 1000];
const PAGE_BYTES_MAX = 16 * 2 ** 20;
const [WAIT_MS_MAX, WAIT_STEP_MS] = [25_000, 250];
const CHANGES_AT_ONCE = 20;

/** A change, and where the version that it made is now: under the next change to its key, or in the cache. */
interface Found {
  readonly header: ChangeHeader;
  readonly next: ChangeHeader | undefined;
}

interface Parts {
  readonly store: Store;
  readonly past: Past;
  readonly authorizer: Authorizer;
}

/** Answers CHANGES_PATH with the changes to objects that the user may read. docs/history.md lists the parameters. */
export async function listChanges(
  parts: Parts,
  user: User,
  query: URLSearchParams,
  signal: AbortSignal,
): Promise<ChangeList> {
  const search = new Search(parts, user, query);
  const deadline = Date.now() + (switchParameter(query, "wait") ? WAIT_MS_MAX : 0);
  await parts.store.sync();
  let list = await search.run(integerParameter(query, "after") ?? 0);
  while (list.items.length === 0 && Date.now() < deadline && !signal.aborted) {
    await pause(WAIT_STEP_MS, signal);
    const searched = Number(list.metadata.resourceVersion);
    if (parts.store.revision > searched) list = await search.run(searched);
  }
  return list;
}

class Search {
  private readonly wanted: (string | undefined)[];
  private readonly limit: number;

  constructor(
    private readonly parts: Parts,
    private readonly user: User,
    private readonly query: URLSearchParams,
  ) {
    const [resource, namespace, name] = ["resource", "namespace", "name"].map(
      (part) => query.get(part) || undefined,
    );
    this.wanted = [resource, namespace, name];
    this.limit = integerParameter(query, "limit") ?? LIMIT;
    if (this.limit < 1 || this.limit > LIMIT_MAX) throw badRequest(`limit must be from 1 to ${LIMIT_MAX}`);
    if (!resource) return;
    if (!hasHistory(resource)) throw badRequest(`${resource} have no history`);
    // One who names what they want is told if they may not have it.
    if (!name || !this.mayRead(resource, namespace, name))
      authorize(parts.authorizer, user, readingOf(name ? "get" : "list", resource, namespace, name));
  }

  async run(after: number): Promise<ChangeList> {
    const { store, past } = this.parts;
    const start = await past.start();
    const now = store.revision;
    const found = await this.find(
      now,
      after,
      Math.max(timeParameter(this.query, "since") ?? 0, start.timeMs),
    );
    const items = await this.describeAll(found.slice(0, this.limit), now);
    const more = items.length < found.length ? items.at(-1)?.revision : undefined;
    return {
      kind: "ChangeList",
      apiVersion: "reddwarf.io/v1alpha1",
      metadata: { resourceVersion: String(now), continue: more },
      keptSince: new Date(start.timeMs).toISOString(),
      items,
    };
  }

  /** One more than the limit, if there are so many. */
  private async find(now: number, after: number, sinceMs: number): Promise<Found[]> {
    const before = integerParameter(this.query, "before") ?? Infinity;
    const untilMs = timeParameter(this.query, "until") ?? Infinity;
    const byPeople = switchParameter(this.query, "people");
    const found: Found[] = [];
    const nextOf = new Map<string, ChangeHeader>();
    for await (const page of this.parts.past.changes(now, after)) {
      for (const header of page) {
        if (header.timeMs < sinceMs) return found;
        const parts = splitKey(header.key);
        if (!this.isWanted(parts)) continue;
        const next = nextOf.get(header.key);
        nextOf.set(header.key, header);
        if (header.revision >= before || header.timeMs > untilMs) continue;
        if ((byPeople && !authorOf(header.author).isByPerson) || !this.mayRead(...parts)) continue;
        if (found.push({ header, next }) > this.limit) return found;
      }
    }
    return found;
  }

  private isWanted(parts: readonly string[]): boolean {
    const [resource, namespace, name] = this.wanted;
    // All that has happened in a namespace includes its own deletion.
    if (namespace && !resource && !name && parts[0] === "namespaces") return parts[2] === namespace;
    return this.wanted.every((wanted, at) => wanted === undefined || wanted === parts[at]);
  }

  private mayRead(collection: string, namespace: string | undefined, name: string): boolean {
    const { authorizer } = this.parts;
    return ["get", "list"].some((verb) =>
      authorizer.allows(this.user, readingOf(verb, collection, namespace, name)),
    );
  }

  /** Stops early where the objects are large, or have just been dropped from history. */
  private async describeAll(found: readonly Found[], now: number): Promise<Change[]> {
    const changes: Change[] = [];
    for (let at = 0, bytes = 0; at < found.length && bytes < PAGE_BYTES_MAX; at += CHANGES_AT_ONCE) {
      for (const sides of await Promise.all(
        found.slice(at, at + CHANGES_AT_ONCE).map((each) => this.sidesOf(each, now)),
      )) {
        if (!sides) return changes;
        bytes += (sides.before?.json.length ?? 0) + (sides.after?.json.length ?? 0);
        changes.push(this.describe(sides.header, sides.before?.parse(), sides.after?.parse()));
      }
    }
    return changes;
  }

  private async sidesOf({ header, next }: Found, now: number) {
    const { past } = this.parts;
    const [before, after] = await Promise.all([
      past.before(header),
      header.action === "deleted" ? undefined : next ? past.before(next) : this.latest(header.key, now),
    ]);
    const isWhole =
      Boolean(before ?? header.action === "created") && Boolean(after ?? header.action === "deleted");
    return isWhole ? { header, before, after } : undefined;
  }

  private async latest(key: string, revision: number): Promise<StoredObject | undefined> {
    const cached = this.parts.store.get(key);
    if (cached && cached.revision <= revision) return cached;
    const [collection, namespace, name] = splitKey(key);
    const selection = {
      namespace: namespace || undefined,
      fields: [{ field: "metadata.name", value: name, negated: false }],
    };
    const { objects } = await this.parts.past.select(collection, selection, { revision });
    return objects[0];
  }

  private describe(
    header: ChangeHeader,
    before: ApiObject | undefined,
    after: ApiObject | undefined,
  ): Change {
    const [resource, namespace, name] = splitKey(header.key);
    const clear = { before, after };
    const safe = holdsSecrets(resource)
      ? { before: before && masked(before), after: after && masked(after, before) }
      : clear;
    const { apiVersion = "", kind = "" } = after ?? before ?? {};
    return {
      revision: String(header.revision),
      time: new Date(header.timeMs).toISOString(),
      action: header.action,
      ...{ resource, apiVersion, kind, namespace: namespace || undefined, name },
      ...authorOf(header.author),
      summary: summaryOf(safe.before, safe.after),
      ...(switchParameter(this.query, "objects") && (switchParameter(this.query, "reveal") ? clear : safe)),
    };
  }
}

function readingOf(
  verb: string,
  collection: string,
  namespace: string | undefined,
  name: string | undefined,
) {
  const [resource = "", ...group] = collection.split(".");
  // A namespace lies in itself, as for any request.
  const within = collection === "namespaces" ? name : namespace || undefined;
  return { verb, group: group.join("."), resource, namespace: within, name };
}
