import { compare } from "./harness/cases";
import {
  CONTAINER,
  deployment,
  DEPLOYMENT,
  MAP,
  map,
  POD,
  pod,
  POD_TEMPLATE,
  template,
} from "./harness/objects";
import { useServers } from "./harness/servers";
import {
  apply,
  applyAt,
  create,
  edit,
  get,
  given,
  jsonPatch,
  merge,
  only,
  pathOf,
  post,
  send,
  strategic,
  whole,
} from "./harness/steps";
import { FULL, unsettled } from "./kinds/samples";

const servers = useServers({ controllers: false });

const held = given(map({ finalizers: ["example.com/a", "example.com/b"], annotations: { "a/b": "1" } }));
const json = (...operations) => [held, jsonPatch(MAP, operations)];

compare(servers, "JSON Patch", {
  "200 add": json({ op: "add", path: "/data/b", value: "2" }),
  "200 add at the end": json({ op: "add", path: "/metadata/finalizers/-", value: "example.com/c" }),
  "200 remove from the end": json({ op: "remove", path: "/metadata/finalizers/-1" }),
  "200 an escaped key": json({ op: "replace", path: "/metadata/annotations/a~1b", value: "2" }),
  "200 move": json({ op: "move", from: "/data/a", path: "/data/b" }),
  "200 copy": json({ op: "copy", from: "/data", path: "/metadata/labels" }),
  "200 a test that holds": json({ op: "test", path: "/data/a", value: "1" }),
  "200 no operations": json(),
  "422 a test that fails": json({ op: "test", path: "/data/a", value: "2" }),
  "422 remove what is not there": json({ op: "remove", path: "/data/b" }),
  "422 add below what is not there": json({ op: "add", path: "/binaryData/b", value: "" }),
  "422 an index out of range": json({ op: "add", path: "/metadata/finalizers/3", value: "a.b/c" }),
  "422 an unknown operation": json({ op: "swap", path: "/data" }),
  "422 a value of the wrong type": json({ op: "add", path: "/data/b", value: 2 }),
  "400 a new name": json({ op: "replace", path: "/metadata/name", value: "other" }),
  "409 an old version": json({ op: "replace", path: "/metadata/resourceVersion", value: "1" }),
  "400 no list": [held, jsonPatch(MAP, {})],
  "413 too many operations": json(...Array(10_001).fill({ op: "test", path: "/data/a", value: "1" })),
});

compare(servers, "merge patch", {
  "200 sets and removes": [held, merge(MAP, { data: { a: null, b: "2" } })],
  "200 replaces a list": [held, merge(MAP, { metadata: { finalizers: ["example.com/c"] } })],
  "200 an empty one": [held, merge(MAP, {})],
  "400 no metadata": [held, merge(MAP, { metadata: null })],
  "400 not JSON": [held, merge(MAP, "{")],
  "400 a list": [held, merge(MAP, [])],
  "400 no body": [held, merge(MAP, "")],
  "422 a value of the wrong type": [held, merge(MAP, { data: [] })],
  "422 another kind": [held, merge(MAP, { kind: "Secret" })],
  "422 force": [held, merge(`${MAP}?force=true`, {})],
  "404 what is not there": merge(MAP, {}),
  "415 plain JSON": [held, send("PATCH", MAP, {})],
});

const env = (...names) => names.map((name) => ({ name }));
const furnished = given(
  template({
    containers: [{ ...CONTAINER, args: ["a"], env: env("A", "B", "C") }],
    nodeSelector: { a: "1" },
    volumes: [{ name: "v", emptyDir: {} }],
  }),
);
const inSpec = (spec) => [furnished, strategic(POD_TEMPLATE, { template: { spec } })];
const inContainer = (part) => inSpec({ containers: [{ name: "web", ...part }] });

compare(servers, "strategic merge", {
  "200 merges by key": inContainer({ env: [{ name: "B", value: "1" }, { name: "D" }] }),
  "200 adds a container": inSpec({ containers: [{ name: "logs", image: "logs:1" }] }),
  "200 replaces a list that has no key": inContainer({ args: ["b"] }),
  "200 deletes an item": inContainer({ env: [{ name: "B", $patch: "delete" }] }),
  "200 replaces a list": inContainer({ env: [{ $patch: "replace" }, { name: "D" }] }),
  "200 replaces a map": inSpec({ nodeSelector: { $patch: "replace", b: "2" } }),
  "200 deletes a map": inSpec({ nodeSelector: { $patch: "delete" } }),
  "200 orders a list": inContainer({ "$setElementOrder/env": env("C", "A", "B") }),
  "200 retains keys": inSpec({
    volumes: [{ $retainKeys: ["name", "secret"], name: "v", secret: { secretName: "s" } }],
  }),
  "400 sets a key that is not retained": inSpec({
    volumes: [{ $retainKeys: ["name"], name: "v", secret: { secretName: "s" } }],
  }),
  "200 merges a list of strings": [held, strategic(MAP, { metadata: { finalizers: ["example.com/c"] } })],
  "200 deletes from a list of strings": [
    held,
    strategic(MAP, { metadata: { "$deleteFromPrimitiveList/finalizers": ["example.com/a"] } }),
  ],
  "400 a list": [held, strategic(MAP, [])],
});

const data = (values) => map({}, { data: values });
const anns = given(apply("ann", data({ a: "1", b: "1" })));
const replicas = (count) => ({
  apiVersion: "autoscaling/v1",
  kind: "Scale",
  metadata: { name: "$name" },
  spec: { replicas: count },
});

compare(servers, "server-side apply", {
  "200 again": [anns, apply("ann", data({ a: "1", b: "1" }))],
  "200 drops what is no longer applied": [anns, apply("ann", data({ a: "1" }))],
  "200 shares a value": [anns, apply("bob", data({ a: "1" })), apply("ann", data({}))],
  "409 another applier's value": [anns, apply("bob", data({ a: "2" }))],
  "409 an updater's value": [given(map()), apply("bob", data({ a: "2" }))],
  "200 by force": [anns, apply("bob", data({ a: "2" }), "&force=true")],
  "200 an update takes a field": [anns, edit(MAP, { "data.a": "2" })],
  "200 entries are cleared": [anns, merge(MAP, { metadata: { managedFields: [{}] } })],
  "201 as YAML": applyAt(
    `${MAP}?fieldManager=ann`,
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: $name\n",
  ),
  "404 as a dry run": [apply("ann", map(), "&dryRun=All"), get(MAP)],
  "422 no manager": applyAt(MAP, whole(map())),
  "422 a manager's name that is too long": apply("a".repeat(129), map()),
  "400 no kind": applyAt(`${MAP}?fieldManager=ann`, { apiVersion: "v1" }),
  "400 another name": applyAt(`${MAP}?fieldManager=ann`, whole(map({ name: "other" }))),
  "400 with managedFields": apply("ann", map({ managedFields: [{ manager: "bob" }] })),
  "409 an old version": [anns, apply("ann", map({ resourceVersion: "1" }))],
  "409 a uid, where there is no object": apply("ann", map({ uid: "other" })),
  "404 a status, where there is no object": applyAt(
    `${DEPLOYMENT}/status?fieldManager=ann`,
    whole(deployment()),
  ),
  "409 replicas through the scale": [
    given(apply("ann", deployment({ replicas: 0 }))),
    applyAt(`${DEPLOYMENT}/scale?fieldManager=bob`, replicas(2)),
  ],
  "200 replicas through the scale, by force": [
    given(
      apply("ann", deployment({ replicas: 0 })),
      applyAt(`${DEPLOYMENT}/scale?fieldManager=bob&force=true`, replicas(2)),
    ),
    unsettled(get(DEPLOYMENT)),
  ],
});

const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
const cpu = (averageUtilization) => [
  { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization } } },
];
const scaler = (version, spec) => ({
  kind: "HorizontalPodAutoscaler",
  apiVersion: `autoscaling/${version}`,
  spec: { scaleTargetRef, maxReplicas: 5, ...spec },
});
const [v1, v2] = [scaler("v1", { targetCPUUtilizationPercentage: 60 }), scaler("v2", { metrics: cpu(70) })];
const oldEvent = { kind: "Event", apiVersion: "v1", involvedObject: { namespace: "$ns" }, message: "a" };

compare(servers, "ownership across versions", {
  "409 v2 against an owner in v1": [given(apply("ann", v1)), apply("bob", v2)],
  "409 v1 against an owner in v2": [given(apply("ann", v2)), apply("bob", v1)],
  "200 v2 by force": [given(apply("ann", v1)), unsettled(apply("bob", v2, "&force=true"))],
  "200 an update in v1 takes a field of v2": [
    given(apply("ann", v2)),
    unsettled(merge(pathOf(v1), { spec: v1.spec })),
  ],
  "200 an applier moves to v2 and drops a field": [
    given(apply("ann", v1)),
    unsettled(apply("ann", scaler("v2"))),
  ],
  "200 an applier moves to v1 and drops a field": [
    given(apply("ann", v2)),
    unsettled(apply("ann", scaler("v1"))),
  ],
  "422 an Event's note is its message, and stays": [
    given(apply("ann", oldEvent)),
    apply("bob", { kind: "Event", apiVersion: "events.k8s.io/v1", note: "b" }),
  ],
  "200 an update of the message takes the note": [
    given(FULL.eventsV1Event),
    merge(`${pathOf(oldEvent)}?fieldManager=bob`, { message: "b" }),
  ],
});

const limited = (cpu) => [{ ...CONTAINER, resources: { limits: { cpu, memory: "1Gi" } } }];
const debug = (...ephemeralContainers) =>
  strategic(`${POD}/ephemeralcontainers`, { spec: { ephemeralContainers } });
const resize = (containers) => strategic(`${POD}/resize`, { spec: { containers } });
const bind = (name) => post(`${POD}/binding`, { metadata: { name: "$name" }, target: { name } });
const allocated = {
  name: "web",
  allocatedResources: { cpu: "1500u" },
  resources: { limits: { cpu: "1500u" } },
};

compare(servers, "a pod's subresources", {
  "200 an ephemeral container": [
    given(pod()),
    debug({ name: "debug", image: "sh:1", targetContainerName: "web" }),
  ],
  "422 an ephemeral container with a port": [
    given(pod()),
    debug({ name: "debug", image: "sh:1", ports: [{ containerPort: 80 }] }),
  ],
  "422 an ephemeral container is changed": [
    given(pod(), debug({ name: "debug", image: "sh:1" })),
    debug({ name: "debug", image: "sh:2" }),
  ],
  "200 a resize": [
    given(pod({ containers: limited("1") })),
    resize([{ name: "web", resources: { limits: { cpu: "2" }, requests: { cpu: "2" } } }]),
  ],
  "422 a resize to another class": [given(pod({ containers: limited("1") })), resize(limited("2"))],
  "200 quantities in the status": [
    given(pod()),
    strategic(`${POD}/status`, { status: { containerStatuses: [allocated] } }),
  ],
  "201 a binding": [given(pod()), bind("$name")],
  "409 a second binding": [given(pod(), bind("$name")), bind("other")],
  "404 a binding of no pod": bind("$name"),
  "400 the log of an unknown container": [create(pod()), get(`${POD}/log?container=other`)],
  "204 the log of a pod that waits": [given(pod()), only([], get(`${POD}/log`))],
});
