import { CHECKS, violationsIn } from "./checks";
import { emptyHistory } from "./checks/history";

// Calls take their turns unless they say when they ran. A version's id is `v` and its revision.
const at = (revision, key = "k") => ({ key, revision, id: `v${revision}` });
const create = (revision, more) => ({ op: "create", ...at(revision), outcome: "ok", ...more });
const update = (expected, revision, more) => create(revision, { op: "update", expected, ...more });
const remove = (expected, more) => ({ op: "delete", key: "k", id: "d", expected, outcome: "ok", ...more });
const get = (revision, more) => ({
  op: "get",
  key: "k",
  outcome: revision ? "ok" : "missing",
  found: revision ? [at(revision)] : [],
  ...more,
});
const list = (revision, ...found) => ({ op: "list", outcome: "ok", revision, found });
const ended = (outcome) => ({ outcome, revision: undefined });
const during = (startMs, endMs) => ({ startMs, endMs });

const added = (revision) => ({ type: "ADDED", ...at(revision) });
const modified = (revision) => ({ type: "MODIFIED", ...at(revision) });
const deleted = (was, revision) => ({ type: "DELETED", ...at(was), revision });
const watch = (events, more) => ({
  watcher: "w",
  from: 0,
  listed: [],
  events,
  reached: events.at(-1)?.revision,
  ...more,
});
const pod = (type, key, revision, node, hasEnded = false) => ({ type, key, revision, node, hasEnded });

function historyOf({ calls = [], ...rest }) {
  const timed = calls.map((call, turn) => ({ ...during(turn * 10, turn * 10 + 5), ...call }));
  const [reads, writes] = [timed.filter((call) => call.found), timed.filter((call) => !call.found)];
  return { ...emptyHistory(1), reads, writes, ...rest };
}

const THREE = [create(1), update(1, 2), update(2, 3), list(3, at(3))];
const web = { name: "web", wanted: 3, done: 3, reported: 3, strays: 0 };

const SOUND = {
  "a key's whole life, watched": {
    calls: [get(), create(1), update(1, 2), get(2), remove(2), get(), create(4), list(4, at(4))],
    watches: [watch([added(1), modified(2), deleted(2, 3), added(4)])],
  },
  "refusals that the state explains": {
    calls: [
      update(9, 8, ended("missing")),
      create(1),
      create(7, ended("conflict")),
      remove(9, ended("conflict")),
      list(1, at(1)),
    ],
  },
  "an unknown write that was not made": {
    calls: [create(1), update(1, 2, ended("unknown")), list(1, at(1))],
  },
  "an unknown write that lands after its client gave up": {
    calls: [create(1), update(1, 2, ended("unknown")), get(1), list(2, at(2))],
  },
  "an unknown delete that was made": { calls: [create(1), remove(1, ended("unknown")), get(1), list(2)] },
  "an unknown delete that was not made": { calls: [create(1), remove(1, ended("unknown")), list(1, at(1))] },
  "reads on either side of a slow write": {
    calls: [create(1), update(1, 2, during(10, 38)), get(1), get(2), list(2, at(2))],
  },
  "a watch that lists again": {
    calls: THREE,
    watches: [watch([added(1)]), watch([], { from: 3, listed: [at(3)] })],
  },
  "a pod that takes the place of one that ended": {
    podWatches: [
      watch([
        pod("ADDED", "p", 1),
        pod("MODIFIED", "p", 2, "a"),
        pod("MODIFIED", "p", 3, "a", true),
        pod("ADDED", "q", 4, "a"),
      ]),
    ],
    workloads: [web],
  },
};

const PLANTED = [
  ["noWriteLost", "a create is gone", { calls: [create(1), list(1)] }],
  ["noWriteLost", "an update is undone", { calls: [create(1), update(1, 2), list(9, at(1))] }],
  [
    "noWriteLost",
    "two updates replace one version",
    { calls: [create(1), update(1, 2), update(1, 3), list(3, at(3))] },
  ],
  ["noWriteLost", "a delete is undone", { calls: [create(1), remove(1), list(9, at(1))] }],
  [
    "noWriteLost",
    "an unknown write is seen, then gone",
    { calls: [create(1, ended("unknown")), get(1), list(9)] },
  ],
  ["noWriteInvented", "a 503 is stored", { calls: [create(1, ended("refused")), list(1, at(1))] }],
  ["noWriteInvented", "a write is made twice", { calls: [create(1), list(2, { ...at(1), revision: 2 })] }],
  ["noRevisionTwice", "two keys share one", { calls: [create(1), create(1, { key: "j", id: "other" })] }],
  [
    "noRevisionTwice",
    "a pod shares one",
    { calls: [create(1)], podWatches: [watch([pod("ADDED", "p", 1)])] },
  ],
  ["linearizableByKey", "a stale read", { calls: [create(1), update(1, 2), get(1), list(2, at(2))] }],
  [
    "linearizableByKey",
    "a read from the future",
    { calls: [create(1), get(2), update(1, 2), list(2, at(2))] },
  ],
  [
    "linearizableByKey",
    "reads go back during a write",
    { calls: [create(1), update(1, 2, during(10, 38)), get(2), get(1), list(2, at(2))] },
  ],
  ["linearizableByKey", "a read after a delete", { calls: [create(1), remove(1), get(1), list(2)] }],
  [
    "linearizableByKey",
    "a 404 before any delete",
    { calls: [create(1), get(), remove(1, ended("unknown")), list(2)] },
  ],
  [
    "linearizableByKey",
    "a conflict without a cause",
    { calls: [create(1), update(1, 2, ended("conflict")), list(1, at(1))] },
  ],
  ["revisionsFollowTime", "a later write is lower", { calls: [create(2), create(1, { key: "j" })] }],
  ["revisionsFollowTime", "a list is behind", { calls: [create(2), list(1)] }],
  ["listsAreSnapshots", "an old version", { calls: [create(1), update(1, 2), list(2, at(1))] }],
  ["listsAreSnapshots", "a missing key", { calls: [create(1), list(1), list(1, at(1))] }],
  [
    "listsAreSnapshots",
    "a deleted key",
    { calls: [create(1), remove(1), list(2, at(1)), list(2)], watches: [watch([added(1), deleted(1, 2)])] },
  ],
  ["watchesOrdered", "a swap", { calls: THREE, watches: [watch([added(1), modified(3), modified(2)])] }],
  [
    "watchesWithoutRepeats",
    "a repeat",
    { calls: THREE, watches: [watch([added(1), modified(2), modified(2)])] },
  ],
  ["watchesComplete", "a gap", { calls: THREE, watches: [watch([added(1), modified(3)])] }],
  ["watchesComplete", "an early bookmark", { calls: THREE, watches: [watch([added(1)], { reached: 2 })] }],
  ["watchesAddUp", "a deletion is dropped", { watches: [watch([added(1), added(3)])] }],
  ["watchesCatchUp", "silence", { calls: THREE, watches: [watch([added(1)])] }],
  [
    "noPodBoundTwice",
    "a pod moves",
    { podWatches: [watch([pod("ADDED", "p", 1, "a"), pod("MODIFIED", "p", 2, "b")])] },
  ],
  [
    "noPodBoundTwice",
    "a binding is lost",
    { podWatches: [watch([pod("ADDED", "p", 1, "a")]), watch([pod("MODIFIED", "p", 9)])] },
  ],
  [
    "noNodeOverfilled",
    "one too many",
    { podWatches: [watch([pod("ADDED", "p", 1, "a"), pod("ADDED", "q", 2, "a")])] },
  ],
  ["workloadsConverge", "a pod is missing", { workloads: [{ ...web, done: 2 }] }],
  ["workloadsConverge", "a pod is left over", { workloads: [{ ...web, strays: 1 }] }],
  ["workloadsConverge", "the status is wrong", { workloads: [{ ...web, reported: 4 }] }],
  ["noDaemonCrashes", "one does", { crashes: ["agent-a ended with 1"] }],
];

test.each(Object.entries(SOUND))("every check passes %s", (_name, parts) => {
  expect(violationsIn(historyOf(parts))).toEqual({});
});

test.each(PLANTED)("%s fails: %s", (check, _name, parts) => {
  expect(CHECKS[check](historyOf(parts))).not.toEqual([]);
});

test("every check has been seen to fail", () => {
  expect(new Set(PLANTED.map(([check]) => check))).toEqual(new Set(Object.keys(CHECKS)));
});
