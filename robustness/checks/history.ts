// What a run records. Times are milliseconds on the one clock that all clients share.

/** One stored state of a ConfigMap. `id` names the request that wrote it, and no two requests share one. */
export interface Version {
  readonly key: string;
  readonly revision: number;
  readonly id: string;
}

/** `refused` promises that nothing was stored, and `unknown` promises nothing. */
export type Outcome = "ok" | "conflict" | "missing" | "refused" | "unknown";

interface Call {
  readonly startMs: number;
  readonly endMs: number;
  readonly outcome: Outcome;
}

export interface Write extends Call {
  readonly op: "create" | "update" | "delete";
  readonly key: string;
  readonly id: string;
  /** The revision that an update or a delete is conditional on. */
  readonly expected?: number;
  /** Of an answered create or update. */
  readonly revision?: number;
}

export interface Read extends Call {
  readonly op: "get" | "list";
  /** Of a get. */
  readonly key?: string;
  /** Of an answered list. */
  readonly revision?: number;
  readonly found: readonly Version[];
}

export type Change<T> = T & { readonly type: "ADDED" | "MODIFIED" | "DELETED" };

/** A list and the events after it, over however many connections, until a 410 asks for the next list. */
export interface Watch<T> {
  readonly watcher: string;
  readonly from: number;
  readonly listed: readonly T[];
  readonly events: Change<T>[];
  /** The last position that it was told of, by an event or a bookmark. */
  reached: number;
}

export interface PodState {
  /** Its uid. */
  readonly key: string;
  readonly revision: number;
  readonly node?: string;
  readonly hasEnded: boolean;
}

/** A workload once the faults are over and it has had time. */
export interface Workload {
  readonly name: string;
  readonly wanted: number;
  /** Its pods that are ready and up to date, or for a Job those that succeeded. */
  readonly done: number;
  /** What its own status says of that. */
  readonly reported: number;
  /** Its other pods that have not ended. */
  readonly strays: number;
}

export interface Injection {
  readonly kind: string;
  readonly target: string;
  readonly startMs: number;
  readonly endMs: number;
  /** Whether another Redis was the primary afterwards. */
  readonly failedOver?: boolean;
}

export interface History {
  readonly faults: Injection[];
  readonly writes: Write[];
  /** The last is an answered list, made after every other call had ended. */
  readonly reads: Read[];
  readonly watches: Watch<Version>[];
  readonly podWatches: Watch<PodState>[];
  readonly podsPerNodeMax: number;
  readonly workloads: Workload[];
  /** The daemons that had started, and then ended of themselves. */
  readonly crashes: string[];
}

/** Gives a sentence for each violation. */
export type Check = (history: History) => string[];

export function emptyHistory(podsPerNodeMax: number): History {
  const calls = { writes: [], reads: [], watches: [], podWatches: [] };
  return { ...calls, faults: [], podsPerNodeMax, workloads: [], crashes: [] };
}

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** What a watcher holds after all its events. */
export function stateAfter<T extends { key: string }>({ listed, events }: Watch<T>): Map<string, T> {
  const state = new Map(listed.map((each) => [each.key, each]));
  for (const event of events) {
    if (event.type === "DELETED") state.delete(event.key);
    else state.set(event.key, event);
  }
  return state;
}
