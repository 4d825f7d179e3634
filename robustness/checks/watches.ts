import { describe, versionsOf } from "./chains";
import { type Check, groupBy, type History, stateAfter } from "./history";

export const watchesOrdered: Check = (history) =>
  stepsOf(history).flatMap(({ watcher, before, after }) =>
    after < before ? `${watcher} got revision ${after} after ${before}` : [],
  );

export const watchesWithoutRepeats: Check = ({ watches, podWatches }) =>
  [...watches, ...podWatches].flatMap(({ watcher, from, events }) =>
    [...groupBy([from, ...events.map(({ revision }) => revision)], Number)].flatMap(
      ([revision, { length }]) => (length > 1 ? `${watcher} got revision ${revision} ${length} times` : []),
    ),
  );

/** A watch has every change that any client knows of, from its list to the position that it was told of last. */
export const watchesComplete: Check = (history) => {
  const changes = [...versionsOf(history), ...history.watches.flatMap(({ events }) => events)];
  const byRevision = [...new Map(changes.map((change) => [change.revision, change])).values()];
  return history.watches.flatMap(({ watcher, from, reached, events }) => {
    const got = new Set(events.map(({ revision }) => revision));
    return byRevision
      .filter(({ revision }) => revision > from && revision <= reached && !got.has(revision))
      .map((change) => `${watcher} missed ${describe(change)}`);
  });
};

/** This also finds a missing deletion that no other watcher saw. */
export const watchesAddUp: Check = ({ watches, podWatches }) =>
  [...watches, ...podWatches].flatMap(({ watcher, listed, events }) => {
    const held = new Set(listed.map(({ key }) => key));
    return events.flatMap(({ type, key, revision }) => {
      const wasHeld = held.delete(key);
      if (type !== "DELETED") held.add(key);
      return wasHeld === (type === "ADDED")
        ? `${watcher} got ${type} for ${key} at ${revision}, out of turn`
        : [];
    });
  });

/** No watch has fallen silent for good. */
export const watchesCatchUp: Check = ({ watches, reads }) => {
  const idsOf = (versions: Iterable<{ id: string }>) =>
    Array.from(versions, ({ id }) => id)
      .sort()
      .join();
  const stored = idsOf(reads.at(-1)?.found ?? []);
  const lastOfEach = new Map(watches.map((watch) => [watch.watcher, watch]));
  return [...lastOfEach].flatMap(([watcher, watch]) => {
    const held = idsOf(stateAfter(watch).values());
    return held === stored ? [] : `${watcher} ends with [${held}], and the store with [${stored}]`;
  });
};

function stepsOf({ watches, podWatches }: History) {
  return [...watches, ...podWatches].flatMap(({ watcher, from, events }) =>
    events.map(({ revision }, at) => ({
      watcher,
      before: events[at - 1]?.revision ?? from,
      after: revision,
    })),
  );
}
