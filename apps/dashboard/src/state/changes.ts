import { readChanges } from "@reddwarf/client/undo";
import type { Change } from "@reddwarf/core";
import { api } from "../api/http";
import { every, type Loaded, read } from "./source";

export interface ChangeQuery {
  readonly resource?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly people?: boolean;
  readonly before?: string;
}

export interface Changes {
  /** Newest first. */
  readonly items: readonly Change[];
  /** The `before` of the next page, if there is one. */
  readonly older?: string;
  readonly keptSince: string;
}

const PAGE_SIZE = 100;
/** `wait=true` would be quicker, but would hold one of the six connections that all of a browser's tabs share. */
const POLL_MS = 1000;

/** A page of changes. The newest page stays up to date. */
export function readChangePage(query: ChangeQuery): Loaded<Changes> {
  let known: Changes | undefined;
  let after: string | undefined;
  const load = async () => {
    if (known && query.before) return known;
    const { items, metadata, keptSince } = await readChanges(api, { ...query, after, limit: PAGE_SIZE });
    after = metadata.resourceVersion;
    if (known && items.length === 0) return (known = { ...known, keptSince });
    const all = metadata.continue ? items : [...items, ...(known?.items ?? [])];
    const older = all.length > PAGE_SIZE ? all[PAGE_SIZE - 1]?.revision : (metadata.continue ?? known?.older);
    return (known = { items: all.slice(0, PAGE_SIZE), older, keptSince });
  };
  return read(["changes", query], every(POLL_MS, load));
}
