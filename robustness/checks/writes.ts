import { chainsOf, describe, mayBeStored, versionsOf } from "./chains";
import { type Check, groupBy } from "./history";

/** A version that was answered, or shown to anyone, goes only by an update or a delete that names it. */
export const noWriteLost: Check = (history) =>
  [...chainsOf(history).values()].flat().flatMap(({ version, deletes, fate }) => {
    if (fate === "lost") return `${describe(version)} is lost`;
    const answered = deletes.filter(({ outcome }) => outcome === "ok");
    return answered.length > (fate === "deleted" ? 1 : 0) ? `a delete of ${describe(version)} is lost` : [];
  });

/** Each version comes from a request that was not refused, and no request makes two. */
export const noWriteInvented: Check = (history) => {
  const asked = new Set(history.writes.filter(mayBeStored).map(({ key, id }) => `${key} ${id}`));
  return [...groupBy(versionsOf(history), ({ key, id }) => `${key} ${id}`)].flatMap(([request, versions]) => {
    const named = versions.map(describe).join(" and ");
    if (!asked.has(request)) return `${named} was refused, or never sent`;
    return versions.length > 1 ? `one request made ${named}` : [];
  });
};

export const noRevisionTwice: Check = (history) => {
  const deletions = history.watches.flatMap(({ events }) => events.filter(({ type }) => type === "DELETED"));
  const pods = history.podWatches.flatMap(({ listed, events }) => [...listed, ...events]);
  const uses = [
    ...versionsOf(history).map(({ revision, id }) => ({ revision, by: id })),
    ...deletions.map(({ revision, id }) => ({ revision, by: `the deletion of ${id}` })),
    ...pods.map(({ revision, key }) => ({ revision, by: `pod ${key}` })),
  ];
  return [...groupBy(uses, ({ revision }) => revision)].flatMap(([revision, each]) => {
    const users = [...new Set(each.map(({ by }) => by))];
    return users.length > 1 ? `revision ${revision} went to ${users.join(" and to ")}` : [];
  });
};
