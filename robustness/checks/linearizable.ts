import { chainsOf, describe, type Link } from "./chains";
import type { Check, History, Read, Version, Write } from "./history";

/** What a key held for a while, and the earliest moment at which it can have begun to. */
interface State {
  readonly version?: Version;
  readonly sinceMs: number;
}

type Answered = Read | Write;

/** Each key's calls can be given moments, within their durations, at which its states explain their answers. */
export const linearizableByKey: Check = (history) => {
  const chains = chainsOf(history);
  const keys = new Set([...chains.keys(), ...history.writes.map(({ key }) => key)]);
  return [...keys].flatMap((key) => {
    const states = statesOf(chains.get(key) ?? []);
    const calls = answered(history).filter((call) => call.op === "list" || call.key === key);
    // The earliest state that fits is always the best choice, as it asks the least of later calls.
    return inRealTime(calls, (call, floor) => {
      const isWrite = "id" in call && call.outcome === "ok";
      for (let at = isWrite ? floor + 1 : floor; (states[at]?.sinceMs ?? Infinity) <= call.endMs; at++)
        if (explains(call, key, states[at]?.version, states[at - 1]?.version)) return at;
      const held = states[floor]?.version;
      return `${tell(call)} fits no state of ${key} from ${held ? describe(held) : "its absence"} on`;
    });
  });
};

/** Across keys, a call that begins after another has ended is at no earlier revision. */
export const revisionsFollowTime: Check = (history) =>
  inRealTime(answered(history), (call, floor) => {
    if (call.revision === undefined) return "found" in call ? (call.found[0]?.revision ?? 0) : 0;
    const isInOrder = call.op === "list" ? call.revision >= floor : call.revision > floor;
    return isInOrder
      ? call.revision
      : `${tell(call)} is at ${call.revision}, after another call saw ${floor}`;
  });

/** A list shows all keys as of its one revision. */
export const listsAreSnapshots: Check = (history) => {
  const events = history.watches.flatMap((watch) => watch.events);
  const deletedAt = new Map(
    events.flatMap(({ type, id, revision }) => (type === "DELETED" ? [[id, revision]] : [])),
  );
  const lists = [
    ...history.reads.flatMap(({ revision, found }) => (revision === undefined ? [] : { revision, found })),
    ...history.watches.map(({ from, listed }) => ({ revision: from, found: listed })),
  ];
  return [...chainsOf(history)].flatMap(([key, chain]) =>
    lists.flatMap(({ revision, found }) => {
      const link = chain.findLast(({ version }) => version.revision <= revision);
      const shown = found.find((version) => version.key === key);
      const goneAt = link && deletedAt.get(link.version.id);
      const isRight = shown
        ? shown.id === link?.version.id && (goneAt ?? Infinity) > revision
        : !link || (link.fate === "deleted" && (goneAt ?? 0) <= revision);
      return isRight ? [] : `the list at ${revision} shows ${shown ? describe(shown) : `no ${key}`}`;
    }),
  );
};

function statesOf(chain: readonly Link[]): State[] {
  const states: State[] = [{ sinceMs: 0 }];
  const add = (askedMs: number, version?: Version) =>
    states.push({ version, sinceMs: Math.max(askedMs, states.at(-1)?.sinceMs ?? 0) });
  for (const { version, write, deletes, fate } of chain) {
    add(write?.startMs ?? 0, version);
    const sure = deletes.filter(({ outcome }) => outcome === "ok");
    if (fate === "deleted")
      add(Math.min(...(sure.length > 0 ? sure : deletes).map(({ startMs }) => startMs)));
  }
  return states;
}

/** Whether a call gets its answer when `key` is at `now`, or for a write that was made, goes there from `before`. */
function explains(call: Answered, key: string, now?: Version, before?: Version): boolean {
  if ("found" in call) return call.found.find((version) => version.key === key)?.id === now?.id;
  if (call.outcome === "missing") return !now && call.op !== "create";
  if (call.outcome === "conflict") return now !== undefined && now.revision !== call.expected;
  return before?.revision === call.expected && now?.id === (call.op === "delete" ? undefined : call.id);
}

/** `place` gives a call its position, or a complaint, knowing the highest of those that ended before it began. */
function inRealTime(
  calls: readonly Answered[],
  place: (call: Answered, floor: number) => number | string,
): string[] {
  const byEnd = calls.toSorted((a, b) => b.endMs - a.endMs);
  const positions = new Map<Answered | undefined, number>();
  let floor = 0;
  return calls
    .toSorted((a, b) => a.startMs - b.startMs)
    .flatMap((call) => {
      while ((byEnd.at(-1)?.endMs ?? Infinity) < call.startMs)
        floor = Math.max(floor, positions.get(byEnd.pop()) ?? 0);
      const position = place(call, floor);
      if (typeof position === "string") return position;
      positions.set(call, position);
      return [];
    });
}

function answered({ writes, reads }: History): Answered[] {
  return [...writes, ...reads].filter(({ outcome }) => outcome !== "refused" && outcome !== "unknown");
}

function tell({ op, outcome, startMs, endMs }: Answered): string {
  return `the ${op} (${outcome}) from ${startMs.toFixed(0)} to ${endMs.toFixed(0)} ms`;
}
