// Revisions put a key's versions in order, so no order has to be searched for.
//
// A create or update with an unknown outcome was stored if and only if someone saw it: nobody can replace or delete a
// version without having seen it, and the last list shows the rest. A delete with an unknown outcome was made if the
// version that it named has gone in no other way.
import { groupBy, type History, type Version, type Write } from "./history";

export interface Link {
  readonly version: Version;
  /** The request that wrote it, unless there was none. */
  readonly write: Write | undefined;
  /** The deletes that named it, and were not refused. */
  readonly deletes: readonly Write[];
  /** What became of it, to judge by the next version or by the last list. */
  readonly fate: "updated" | "deleted" | "kept" | "lost";
}

export const mayBeStored = ({ outcome }: Write): boolean => outcome === "ok" || outcome === "unknown";

/** Every version that any client learnt of, oldest first. */
export function versionsOf({ writes, reads, watches }: History): Version[] {
  const all = [
    ...writes.flatMap(({ key, id, revision }) => (revision === undefined ? [] : { key, id, revision })),
    ...reads.flatMap(({ found }) => found),
    ...watches.flatMap(({ listed, events }) => [
      ...listed,
      ...events.filter(({ type }) => type !== "DELETED"),
    ]),
  ];
  const distinct = new Map(all.map((version) => [describe(version), version]));
  return [...distinct.values()].sort((a, b) => a.revision - b.revision);
}

/** For each key, its versions in order. */
export function chainsOf(history: History): Map<string, Link[]> {
  const writes = new Map(history.writes.map((write) => [write.id, write]));
  const deletesOf = groupBy(
    history.writes.filter((write) => write.op === "delete" && mayBeStored(write)),
    ({ key, expected }) => `${key}@${String(expected)}`,
  );
  const last = new Map(history.reads.at(-1)?.found.map(({ key, id }) => [key, id]));

  const link = (version: Version, next: Version | undefined): Link => {
    const deletes = deletesOf.get(`${version.key}@${version.revision}`) ?? [];
    const successor = next && writes.get(next.id);
    const fated = (fate: Link["fate"]) => ({ version, write: writes.get(version.id), deletes, fate });
    if (successor?.op === "update")
      return fated(successor.expected === version.revision ? "updated" : "lost");
    if (!next && last.has(version.key)) return fated(last.get(version.key) === version.id ? "kept" : "lost");
    return fated(deletes.length > 0 ? "deleted" : "lost");
  };
  const byKey = [...groupBy(versionsOf(history), ({ key }) => key)];
  return new Map(byKey.map(([key, all]) => [key, all.map((version, at) => link(version, all[at + 1]))]));
}

export function describe({ key, revision, id }: Version): string {
  return `${key}@${revision} (${id})`;
}
