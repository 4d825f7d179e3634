import { StatusError } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import { badRequest } from "../rest/errors";
import type { ChangeHeader, HistoryReader } from "../store/backend";
import { isSelected, type Selection } from "../store/cache/selection";
import { storeUnavailable } from "../store/errors";
import type { Store } from "../store/store";
import { splitKey, StoredObject, type Traits } from "../store/stored-object";
import { hasHistory } from "./policy";

export type Moment = { readonly revision: number } | { readonly timeMs: number };

export interface PastOptions {
  readonly retentionMs: number;
  readonly isOn: boolean;
  readonly traitsOf: (collection: string) => Traits;
}

const BODIES_AT_ONCE = 100;

/** The store as it was: the present, with the later changes taken back. */
export class Past {
  constructor(
    private readonly store: Store,
    private readonly reader: HistoryReader,
    private readonly options: PastOptions,
  ) {}

  /** The earliest moment that can be seen. Redis drops history in segments, so it may hold a little more. */
  async start(): Promise<{ revision: number; timeMs: number }> {
    if (!this.options.isOn) throw badRequest("history is switched off: --history-max-bytes is 0");
    const kept = await this.reader.start().catch(unavailable);
    const { revision = this.store.revision, timeMs = Date.now() } = kept ?? {};
    return { revision, timeMs: Math.max(timeMs, Date.now() - this.options.retentionMs) };
  }

  /** Newest first. */
  async *changes(upTo: number, after = 0): AsyncIterable<readonly ChangeHeader[]> {
    try {
      yield* this.reader.headers(upTo, after);
    } catch (error) {
      unavailable(error);
    }
  }

  /** The version that a change replaced. Undefined after a create, or if it is no longer kept. */
  async before(change: ChangeHeader): Promise<StoredObject | undefined> {
    const body =
      change.action === "created" ? undefined : await this.reader.replacedBy(change).catch(unavailable);
    return (
      body &&
      StoredObject.decode(
        change.key,
        body.revision,
        body.value,
        this.options.traitsOf(splitKey(change.key)[0]),
      )
    );
  }

  /** In no order. Throws 410, saying how far back history goes, for a moment before that. */
  async select(collection: string, selection: Selection, moment: Moment) {
    const onlyName = selection.fields?.find(
      ({ field, negated }) => field === "metadata.name" && !negated,
    )?.value;
    if (!hasHistory(collection)) throw badRequest(`${collection} have no history`);
    await this.store.sync();
    const [present, now] = [this.store.select(collection, selection), this.store.revision];
    if ("revision" in moment && moment.revision > now)
      throw badRequest(`revision ${moment.revision} is yet to come: the latest is ${now}`);

    const { revision, firstChanges, earliestMs } = await this.changesSince(moment, now, (key) => {
      const [itsCollection, namespace, name] = splitKey(key);
      return (
        itsCollection === collection &&
        namespace === (selection.namespace ?? namespace) &&
        name === (onlyName ?? name)
      );
    });
    const objects = present.filter(({ key }) => !firstChanges.has(key));
    const undone = [...firstChanges.values()];
    for (let at = 0; at < undone.length; at += BODIES_AT_ONCE) {
      const earlier = await Promise.all(
        undone.slice(at, at + BODIES_AT_ONCE).map((change) => this.before(change)),
      );
      for (const object of earlier) if (object && isSelected(selection, object)) objects.push(object);
    }

    // Asked last, since history may have been trimmed meanwhile.
    const start = await this.start();
    const isKept = earliestMs >= start.timeMs && (revision ?? start.revision) >= start.revision;
    if (isKept) return { objects, revision: revision ?? start.revision };
    const since = new Date(Math.ceil(start.timeMs / 1000) * 1000).toISOString().replace(".000", "");
    throw new StatusError(410, "Expired", `history goes back only to ${since}`);
  }

  /** For each wanted key, the first change after the moment. The revision is that of the moment, if it is known. */
  private async changesSince(moment: Moment, now: number, isWanted: (key: string) => boolean) {
    const firstChanges = new Map<string, ChangeHeader>();
    const { revision, timeMs } = { revision: undefined, timeMs: undefined, ...moment };
    let earliestMs = timeMs ?? Infinity;
    for await (const page of this.changes(now, revision)) {
      for (const change of page) {
        if (timeMs !== undefined && change.timeMs <= timeMs)
          return { revision: change.revision, firstChanges, earliestMs };
        if (isWanted(change.key)) firstChanges.set(change.key, change);
        earliestMs = Math.min(earliestMs, change.timeMs);
      }
    }
    return { revision, firstChanges, earliestMs };
  }
}

function unavailable(error: unknown): never {
  throw error instanceof UserError ? error : storeUnavailable();
}
