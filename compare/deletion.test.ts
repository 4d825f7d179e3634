import { compare } from "./harness/cases";
import {
  LABELS,
  MAP,
  map,
  MAPS,
  namespace,
  NAMESPACES,
  OWN_MAPS,
  POD,
  pod,
  WORKLOAD,
} from "./harness/objects";
import { useServers } from "./harness/servers";
import { create, eventually, get, given, merge, only, pathOf, post, remove } from "./harness/steps";

const servers = useServers();

const HOLD = { finalizers: ["example.com/hold"] };
const release = (path) => merge(path, { metadata: { finalizers: null } });
const marks = (step) =>
  only(
    ["kind", "metadata.finalizers", "metadata.deletionTimestamp", "metadata.deletionGracePeriodSeconds"],
    step,
  );

compare(servers, "delete", {
  "404 afterwards": [given(map()), remove(MAP), get(MAP)],
  "404 what is not there": remove(MAP),
  "200 preconditions that hold": [
    given(map()),
    remove(MAP, { preconditions: { uid: "$uid", resourceVersion: "$version" } }),
  ],
  "409 another uid": [given(map()), remove(MAP, { preconditions: { uid: "other" } })],
  "409 another version": [given(map()), remove(MAP, { preconditions: { resourceVersion: "1" } })],
  "422 an unknown policy": [given(map()), remove(`${MAP}?propagationPolicy=Soon`)],
  "422 a policy and orphanDependents": [
    given(map()),
    remove(MAP, { propagationPolicy: "Orphan", orphanDependents: true }),
  ],
  "400 a grace period that is no number": [given(map()), remove(`${MAP}?gracePeriodSeconds=soon`)],
  "200 a collection": [
    given(map(), map({ name: "$name-2", labels: {} })),
    remove(OWN_MAPS),
    get(OWN_MAPS),
    get(`${MAP}-2`),
  ],
  "200 an empty collection": remove(OWN_MAPS),
  "200 a collection by field": [given(map()), remove(`${MAPS}?fieldSelector=metadata.name=$name`)],
});

compare(servers, "finalizers", {
  "200 hold an object": [given(map(HOLD)), remove(MAP), remove(MAP), get(MAP)],
  "404 once the last is gone": [given(map(HOLD), remove(MAP)), marks(release(MAP)), get(MAP)],
  "422 none can be added": [
    given(map(HOLD), remove(MAP)),
    merge(MAP, { metadata: { finalizers: ["example.com/new"] } }),
  ],
  "200 a deletion cannot be undone": [
    given(map(HOLD), remove(MAP)),
    merge(MAP, { metadata: { deletionTimestamp: null } }),
  ],
  "409 the name stays taken": [given(map(HOLD), remove(MAP)), create(map())],
  "202 orphanDependents=false": [given(map(HOLD)), marks(remove(MAP, { orphanDependents: false }))],
  "422 orphan and foreground at once": create(map({ finalizers: ["orphan", "foregroundDeletion"] })),
});

const bound = pod({ nodeName: "$name" });

compare(servers, "a pod's grace", {
  "404 none without a node": [given(pod()), marks(remove(POD)), get(POD)],
  "200 thirty seconds on a node": [given(bound), marks(remove(POD))],
  "200 can shrink but not grow": [
    given(bound),
    marks(remove(`${POD}?gracePeriodSeconds=20`)),
    marks(remove(`${POD}?gracePeriodSeconds=90`)),
    marks(remove(`${POD}?gracePeriodSeconds=10`)),
  ],
  "200 a negative one is a second": [given(bound), marks(remove(`${POD}?gracePeriodSeconds=-5`))],
  "404 zero": [given(bound), marks(remove(`${POD}?gracePeriodSeconds=0`)), get(POD)],
  "404 none once it has ended": [
    given(bound, merge(`${POD}/status`, { status: { phase: "Failed" } }), remove(POD)),
    get(POD),
  ],
});

const owner = (extra = {}) => ({ apiVersion: "v1", kind: "ConfigMap", name: "$name", uid: "$uid", ...extra });
const child = (metadata = {}, extra = {}) =>
  map({ name: "$name-child", ownerReferences: [owner(extra)], ...metadata });
const CHILD = `${MAP}-child`;
const gone = (path) => eventually(404, get(path));
/** The collector learns of objects through a watch. Once it has removed this stray, it has seen all before it. */
const collectorCaughtUp = [
  given(map({ name: "$name-stray", ownerReferences: [owner({ name: "none", uid: "none" })] })),
  gone(`${MAP}-stray`),
];
const defaultPolicy = (object) => [
  given(object),
  only(["metadata.finalizers"], remove(`${pathOf(object)}?dryRun=All`)),
];

compare(servers, "owners", {
  "404 in the background": [given(map(), child()), remove(MAP), gone(CHILD)],
  "404 in the foreground": [
    given(map(), child(HOLD, { blockOwnerDeletion: true })),
    ...collectorCaughtUp,
    marks(remove(`${MAP}?propagationPolicy=Foreground`)),
    eventually((body) => body.metadata.deletionTimestamp, marks(get(CHILD))),
    marks(get(MAP)),
    given(release(CHILD)),
    gone(MAP),
  ],
  "200 an orphan stays": [
    given(map(), child()),
    ...collectorCaughtUp,
    marks(remove(`${MAP}?propagationPolicy=Orphan`)),
    gone(MAP),
    get(CHILD),
  ],
  "200 a ReplicationController orphans by default": defaultPolicy({
    kind: "ReplicationController",
    spec: { replicas: 0, template: WORKLOAD.template },
  }),
  "200 a ReplicaSet does not": defaultPolicy({ kind: "ReplicaSet", spec: { replicas: 0, ...WORKLOAD } }),
  "422 two controllers": create(
    map({ ownerReferences: ["a", "b"].map((uid) => owner({ uid, controller: true })) }),
  ),
  "422 an empty reference": create(map({ ownerReferences: [{}] })),
  "422 an Event as an owner": create(map({ ownerReferences: [owner({ kind: "Event", uid: "a" })] })),
  "201 a repeated reference is dropped": create(
    map({ ownerReferences: [owner({ uid: "a" }), owner({ uid: "a" })] }),
    "?dryRun=All",
  ),
});

const NAMESPACE = pathOf(namespace());
const inside = (metadata = {}) => map({ namespace: "$name", ...metadata });
const conditions = ({ status }) =>
  Object.fromEntries(status.conditions.map((it) => [it.type, `${it.status} ${it.reason}`]));
const waitsForFinalizers = ({ status }) =>
  status.conditions?.some((it) => it.reason === "SomeFinalizersRemain");

compare(servers, "namespaces", {
  "404 is emptied and goes": [
    given(namespace(), inside()),
    remove(NAMESPACE),
    gone(NAMESPACE),
    get(pathOf(inside())),
  ],
  "403 takes nothing new as it goes": [
    given(namespace(), inside(HOLD), remove(NAMESPACE)),
    eventually(403, create(inside({ name: "late" }), "?dryRun=All")),
  ],
  "200 says what holds it": [
    given(namespace(), inside(HOLD), remove(NAMESPACE), eventually(waitsForFinalizers, get(NAMESPACE))),
    only(conditions, get(NAMESPACE)),
  ],
  "403 default cannot be deleted": remove(`${NAMESPACES}/default?dryRun=All`),
  "403 kube-system cannot be deleted": remove(`${NAMESPACES}/kube-system?dryRun=All`),
  "405 nor all at once": remove(`${NAMESPACES}?dryRun=All&labelSelector=case%3D$name`),
});

const evict = (extra = {}, query = "") =>
  post(`${POD}/eviction${query}`, {
    apiVersion: "policy/v1",
    kind: "Eviction",
    metadata: { name: "$name" },
    ...extra,
  });
const running = (ready) =>
  merge(`${POD}/status`, { status: { phase: "Running", conditions: [{ type: "Ready", status: ready }] } });
const budget = (spec) => ({
  kind: "PodDisruptionBudget",
  spec: { selector: { matchLabels: LABELS }, ...spec },
});
const BUDGET = pathOf(budget({}));
const guarded = (spec, ready = "True") =>
  given(
    pod(),
    running(ready),
    budget(spec),
    eventually(
      ({ status }) => status.expectedPods === 1 && status.currentHealthy === Number(ready === "True"),
      get(BUDGET),
    ),
  );

compare(servers, "eviction", {
  "404 with no budget, the pod goes": [given(pod()), evict(), get(POD)],
  "404 no such pod": evict(),
  "400 another name": [given(pod()), evict({ metadata: { name: "other" } })],
  "409 another uid": [given(pod()), evict({ deleteOptions: { preconditions: { uid: "other" } } })],
  "200 a dry run leaves the pod": [given(pod()), evict({}, "?dryRun=All"), marks(get(POD))],
  "200 marks a pod on a node": [
    given(bound),
    evict(),
    only(["status.conditions.0.type", "status.conditions.0.reason"], get(POD)),
  ],
  "201 within the budget": [guarded({ minAvailable: 0 }), only(["status"], get(BUDGET)), evict()],
  "429 beyond the budget": [guarded({ minAvailable: 1 }), only(["status"], get(BUDGET)), evict()],
  "429 a pod that is not ready": [guarded({ minAvailable: 1 }, "False"), evict()],
  "201 a pod that is not ready, with AlwaysAllow": [
    guarded({ minAvailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow" }, "False"),
    evict(),
  ],
  "201 a pod that waits": [given(pod(), budget({ minAvailable: 1 })), evict()],
});
