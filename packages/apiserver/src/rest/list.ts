import type { Kind } from "../kinds/kind";
import { collectionOf } from "../kinds/storage";
import { inKeyOrder } from "../store/key-order";
import type { Store } from "../store/store";
import type { StoredObject } from "../store/stored-object";
import { badRequest } from "./errors";
import { integerParameter, validateOptions } from "./options";
import type { ApiRequest, ListPage } from "./request";
import { catchUpTo, revisionParameter } from "./revisions";
import { customFilter, type RequestedSelection, selectionOf } from "./selection";

/** Where the next page begins. Any server can continue from it, for as long as it keeps that revision. */
interface Cursor {
  readonly revision: number;
  readonly after: string;
}

const SNAPSHOTS_MAX = 16;
const SNAPSHOT_LIFETIME_MS = 60_000;

/** Lists in the order of keys. All pages of one list show the same revision. */
export class Lister {
  /** Of lists that are being paged through, so that each is selected and sorted once. */
  private readonly snapshots = new Map<string, readonly StoredObject[]>();

  constructor(private readonly store: Store) {}

  async list(kind: Kind, request: ApiRequest): Promise<ListPage> {
    const { query } = request;
    const selection = selectionOf(kind, request);
    const limit = Math.max(integerParameter(query, "limit") ?? 0, 0) || Infinity;
    const { revision, after } = await this.startOf(query, limit);

    const snapshotKey = JSON.stringify([kind.resource, selection, revision]);
    const all = this.snapshots.get(snapshotKey) ?? (await this.sorted(kind, selection, revision));
    const first = firstAfter(all, after);
    const stored = all.slice(first, first + limit);
    const items = kind.custom ? await kind.custom.read(stored) : stored;
    const remaining = all.length - first - items.length;
    const metadata = { resourceVersion: String(revision) };
    if (remaining === 0) {
      this.snapshots.delete(snapshotKey);
      return { items, metadata };
    }
    this.keep(snapshotKey, all);
    const next = encodeCursor({ revision, after: items.at(-1)?.key ?? after });
    const remainingItemCount =
      (selection.labels ?? selection.fields ?? selection.customFields) ? undefined : remaining;
    return { items, metadata: { ...metadata, continue: next, remainingItemCount } };
  }

  private async startOf(query: URLSearchParams, limit: number): Promise<Cursor> {
    const asked = revisionParameter(query);
    const match = query.get("resourceVersionMatch");
    const token = query.get("continue");
    validateOptions("ListOptions", (root) => {
      const field = root.at("resourceVersionMatch");
      if (query.has("sendInitialEvents")) root.at("sendInitialEvents").forbidden("only a watch takes this");
      if (!match) return;
      if (asked === undefined) field.forbidden("needs a resourceVersion");
      if (token) field.forbidden("cannot be given with continue");
      if (match !== "Exact" && match !== "NotOlderThan")
        field.notSupported(match, ["Exact", "NotOlderThan", ""]);
      if (match === "Exact" && asked === 0) field.forbidden('Exact cannot be given with resourceVersion "0"');
    });
    if (token && asked) throw badRequest("resourceVersion cannot be given with continue");

    const cursor = token ? decodeCursor(token) : undefined;
    await catchUpTo(this.store, cursor?.revision ?? asked);
    const isExact = match ? match === "Exact" : limit < Infinity;
    return cursor ?? { revision: isExact && asked ? asked : this.store.revision, after: "" };
  }

  private async sorted(kind: Kind, selection: RequestedSelection, revision: number): Promise<StoredObject[]> {
    const all = await inKeyOrder(this.store.select(collectionOf(kind), selection, revision));
    const isSelected = customFilter(kind, selection);
    if (!isSelected) return all;
    const shown = await kind.custom?.read(all);
    return all.filter((stored, index) => isSelected(shown?.[index] ?? stored));
  }

  private keep(key: string, snapshot: readonly StoredObject[]): void {
    if (this.snapshots.has(key)) return;
    const [oldest] = this.snapshots.keys();
    if (oldest && this.snapshots.size >= SNAPSHOTS_MAX) this.snapshots.delete(oldest);
    this.snapshots.set(key, snapshot);
    setTimeout(() => this.snapshots.delete(key), SNAPSHOT_LIFETIME_MS).unref();
  }
}

function firstAfter(sorted: readonly StoredObject[], key: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle]?.key ?? "") <= key) low = middle + 1;
    else high = middle;
  }
  return low;
}

function encodeCursor({ revision, after }: Cursor): string {
  return Buffer.from(`${revision} ${after}`).toString("base64url");
}

function decodeCursor(token: string): Cursor {
  const [, revision, after] = /^(\d{1,16}) (.+)$/s.exec(Buffer.from(token, "base64url").toString()) ?? [];
  if (!after) throw badRequest("continue is not a token from an earlier page");
  return { revision: Number(revision), after };
}
