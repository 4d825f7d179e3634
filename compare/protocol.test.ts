import { compare } from "./harness/cases";
import {
  deployment,
  DEPLOYMENT,
  MAP,
  map,
  MAPS,
  NAMESPACES,
  OWN_MAPS,
  POD,
  pod,
  PODS,
  service,
  SERVICE,
  TABLE,
  template,
  POD_TEMPLATE,
  CONTAINER,
} from "./harness/objects";
import { useServers } from "./harness/servers";
import {
  create,
  edit,
  get,
  given,
  merge,
  only,
  post,
  put,
  remove,
  send,
  watch,
  whole,
} from "./harness/steps";
import { parse } from "yaml";

const servers = useServers({ controllers: false });

const METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const METADATA_LIST = METADATA.replace("Metadata", "MetadataList");
const three = given(...["a", "b", "c"].map((letter) => map({ name: `$name-${letter}` })));
const named = (metadata = {}, rest = {}) => whole(map(metadata, rest));
const generation = (step) => only(["metadata.generation"], step);
const codeOf = (step) => only([], step);

compare(servers, "create", {
  "201 and it can be read": [create(map()), get(MAP), create(map({ name: "$name-2" }))],
  "409 a name that is taken": [given(map()), create(map())],
  "201 without kind and apiVersion": post(MAPS, { metadata: { name: "$name" } }),
  "400 another kind": post(MAPS, { ...named(), kind: "Secret" }),
  "400 another version": post(MAPS, { ...named(), apiVersion: "apps/v1" }),
  "400 another namespace": post(MAPS, named({ namespace: "default" })),
  "404 a namespace that is not there": create(map({ namespace: "$name" })),
  "422 no name": post(MAPS, {}),
  "201 generateName": post(MAPS, { metadata: { generateName: "generated-" } }),
  "201 a name wins over generateName": create(map({ generateName: "generated-" })),
  "422 a bad generateName": post(`${MAPS}?dryRun=All`, { metadata: { name: "a", generateName: "A_" } }),
  "201 a long generateName is cut": only(
    (body) => body.metadata.name.length,
    post(MAPS, { metadata: { generateName: "a".repeat(100) } }),
  ),
  "201 the server's fields are overwritten": create(
    map({
      uid: "mine",
      creationTimestamp: "2020-01-01T00:00:00Z",
      deletionTimestamp: "2020-01-01T00:00:00Z",
      selfLink: "/a",
    }),
  ),
  "201 a generation on a kind that has none": create(map({ generation: 5 })),
  "201 a status is dropped": create({
    ...service(),
    status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } },
  }),
  "201 a namespace on a kind that has none": create({ kind: "ClusterRole", metadata: { namespace: "a" } }),
});

compare(servers, "update", {
  "200 at the current version": [
    given(map()),
    put(MAP, named({ resourceVersion: "$version" }, { data: {} })),
  ],
  "200 with no version": [given(map()), put(MAP, named({}, { data: { b: "2" } }))],
  "409 at an old version": [given(map()), put(MAP, named({ resourceVersion: "1" }))],
  "200 at version 0": [given(map()), put(MAP, named({ resourceVersion: "0" }))],
  "409 another uid": [given(map()), put(MAP, named({ uid: "other" }))],
  "422 a patch of the uid": [given(map()), merge(MAP, { metadata: { uid: "other" } })],
  "400 another name": [given(map()), put(MAP, named({ name: "other" }))],
  "404 what is not there": put(MAP, named()),
  "201 a Lease that is not there": put(
    "/apis/coordination.k8s.io/v1/namespaces/$ns/leases/$name",
    whole({ kind: "Lease" }),
  ),
  "200 the creation time stays": [
    given(map()),
    edit(MAP, { "metadata.creationTimestamp": "2020-01-01T00:00:00Z" }),
  ],
  "422 a deletion time": [given(map()), edit(MAP, { "metadata.deletionTimestamp": "2020-01-01T00:00:00Z" })],
  "200 the status route leaves the spec": [
    given(service()),
    edit(`${SERVICE}/status`, { "spec.ports.0.port": 81 }),
  ],
});

const limited = (memory) => ({ containers: [{ ...CONTAINER, resources: { limits: { memory } } }] });

compare(servers, "generation", {
  "200 rises with the spec": [given(deployment()), generation(merge(DEPLOYMENT, { spec: { replicas: 0 } }))],
  "200 stays with labels": [
    given(deployment()),
    generation(merge(DEPLOYMENT, { metadata: { labels: { a: "b" } } })),
  ],
  "200 rises with a Deployment's annotations": [
    given(deployment()),
    generation(merge(DEPLOYMENT, { metadata: { annotations: { a: "b" } } })),
  ],
  "200 cannot be set": [given(deployment()), generation(merge(DEPLOYMENT, { metadata: { generation: 9 } }))],
  "200 rises with a pod's image": [
    given(pod()),
    generation(edit(POD, { "spec.containers.0.image": "web:2" })),
  ],
  "200 stays when a quantity is spelled otherwise": [
    given(template(limited("1Gi"))),
    merge(POD_TEMPLATE, { template: { spec: limited("1073741824") } }),
  ],
  "200 a pod's quantity may be spelled otherwise": [
    given(pod(limited("1Gi"))),
    generation(edit(POD, { "spec.containers.0.resources.limits.memory": "1073741824" })),
  ],
});

compare(servers, "dryRun", {
  "404 a create stores nothing": [create(map(), "?dryRun=All"), get(MAP)],
  "409 a create sees what is there": [given(map()), create(map(), "?dryRun=All")],
  "200 an update stores nothing": [given(map()), edit(`${MAP}?dryRun=All`, { "data.a": "2" }), get(MAP)],
  "200 a patch stores nothing": [given(map()), merge(`${MAP}?dryRun=All`, { data: null }), get(MAP)],
  "200 a delete removes nothing": [
    given(map()),
    remove(`${MAP}?dryRun=All`),
    remove(MAP, { dryRun: ["All"] }),
    get(MAP),
  ],
  "200 a delete of a collection removes nothing": [three, remove(`${OWN_MAPS}&dryRun=All`), get(OWN_MAPS)],
  "422 another value": create(map(), "?dryRun=true"),
  "422 an empty value": create(map(), "?dryRun="),
});

const TWICE = '{"metadata": {"name": "$name"}, "data": {"a": "1", "a": "2"}}';

compare(servers, "fieldValidation", {
  "201 an unknown field warns": create(map({}, { other: 1 })),
  "201 Ignore": create(map({}, { other: 1 }), "?fieldValidation=Ignore"),
  "400 Strict": create(map({ other: 1 }), "?fieldValidation=Strict"),
  "400 Strict, and a name in another case": create(map({}, { Immutable: true }), "?fieldValidation=Strict"),
  "201 a repeated field warns": post(MAPS, TWICE),
  "400 Strict, and a repeated field": post(`${MAPS}?fieldValidation=Strict`, TWICE),
  "400 Strict, and a repeated field in YAML": post(
    `${MAPS}?fieldValidation=Strict`,
    TWICE,
    "application/yaml",
  ),
  "200 an unknown field in a patch warns": [given(map()), merge(MAP, { other: 1 })],
  "422 Strict, in a patch": [given(map()), merge(`${MAP}?fieldValidation=Strict`, { other: 1 })],
  "422 another value": create(map(), "?fieldValidation=strict"),
});

compare(servers, "lists", {
  "200 an empty one": get(OWN_MAPS),
  "200 in the order of names": [three, get(OWN_MAPS)],
  "200 across namespaces": [three, get("/api/v1/configmaps?labelSelector=case%3D$name")],
  "200 in a namespace that is not there": get(`${NAMESPACES}/$name/configmaps`),
  "200 in pages": [three, get(`${OWN_MAPS}&limit=2`), get(`${OWN_MAPS}&limit=2&continue=$continue`)],
  "200 pages show one moment": [
    three,
    given(get(`${OWN_MAPS}&limit=1`), remove(`${MAP}-b`), map({ name: "$name-d" })),
    get(`${OWN_MAPS}&continue=$continue`),
  ],
  "200 a page counts the rest": [
    given(...["a", "b"].map((name) => ({ kind: "Role", metadata: { name } }))),
    get("/apis/rbac.authorization.k8s.io/v1/namespaces/$ns/roles?limit=1"),
  ],
  "200 a negative limit": [three, get(`${OWN_MAPS}&limit=-1`)],
  "400 a limit that is no number": get(`${MAPS}?limit=many`),
  "400 a bad continue": get(`${MAPS}?continue=nonsense`),
  "400 continue with a version": [
    three,
    given(get(`${OWN_MAPS}&limit=1`)),
    get(`${OWN_MAPS}&continue=$continue&resourceVersion=$version`),
  ],
  "200 at an exact version": [
    given(map(), remove(MAP)),
    get(`${OWN_MAPS}&resourceVersion=$version&resourceVersionMatch=Exact`),
  ],
  "200 not older than a version": [
    given(map()),
    get(`${OWN_MAPS}&resourceVersion=$version&resourceVersionMatch=NotOlderThan`),
  ],
  "504 a version of the future": get(`${MAPS}?resourceVersion=9000000000000000`),
  "422 a match without a version": get(`${MAPS}?resourceVersionMatch=Exact`),
  "422 an exact version 0": get(`${MAPS}?resourceVersion=0&resourceVersionMatch=Exact`),
  "422 an unknown match": get(`${MAPS}?resourceVersion=1&resourceVersionMatch=Newer`),
  "422 sendInitialEvents": get(`${MAPS}?sendInitialEvents=true`),
});

const labelled = given(map({ name: "$name-a", labels: { case: "$name", n: "1" } }), map({ name: "$name-b" }));
const names = (step) => only((list) => list.items.map(({ metadata }) => metadata.name), step);
const byLabel = (selector) => [labelled, names(get(`${OWN_MAPS},${encodeURIComponent(selector)}`))];
const byField = (selector) => [labelled, names(get(`${OWN_MAPS}&fieldSelector=${selector}`))];

compare(servers, "selectors", {
  "200 equal": byLabel("n==1"),
  "200 not equal matches the unlabelled": byLabel("n!=1"),
  "200 in": byLabel("n in (1, 2)"),
  "200 notin": byLabel("n notin (1)"),
  "200 in an empty set": byLabel("n in ()"),
  "200 exists": byLabel("n"),
  "200 does not exist": byLabel("!n"),
  "200 greater": byLabel("n>0"),
  "200 an empty value": byLabel("n="),
  "400 greater than a word": byLabel("n>a"),
  "400 an open bracket": byLabel("n in (1"),
  "400 a bad key": byLabel("-n=1"),
  "400 a last comma": byLabel("n=1,"),
  "200 a name": byField("metadata.name=$name-a"),
  "200 all but a name": byField("metadata.name!=$name-a,metadata.namespace==$ns"),
  "400 a field that cannot be selected": byField("data.a=1"),
  "400 a field with no operator": byField("metadata.name"),
  "200 a pod's fields": [
    given(pod()),
    names(get(`${PODS}?fieldSelector=spec.nodeName=,status.phase=Pending,spec.hostNetwork=false`)),
  ],
  "200 a Service's fields": [
    given(service()),
    names(get(`${NAMESPACES}/$ns/services?fieldSelector=spec.type=ClusterIP`)),
  ],
});

const STREAM = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
/** The answers to these steps leave `$version` where it was. */
const unseen =
  (...steps) =>
  async (session) => {
    const from = session.fill("$version");
    await given(...steps)(session);
    await watch(`${OWN_MAPS}&resourceVersion=${from}`, steps.length)(session);
  };
const relabel = (value) => merge(MAP, { metadata: { labels: { case: value } } });

compare(servers, "watch", {
  "200 begins with what is there": [given(map()), watch(OWN_MAPS, 1)],
  "200 from a version": [given(get(OWN_MAPS)), unseen(map(), merge(MAP, { data: { a: "2" } }), remove(MAP))],
  "200 leaving and entering a selector": [given(map()), unseen(relabel("other"), relabel("$name"))],
  "200 one name": [three, watch(`${MAPS}?fieldSelector=metadata.name=$name-b`, 1)],
  "200 under the old prefix": [given(map()), watch("/api/v1/watch/namespaces/$ns/configmaps/$name", 1)],
  "200 a streaming list ends with a bookmark": [given(map()), watch(`${OWN_MAPS}&${STREAM}`, 2)],
  "200 an empty streaming list": watch(`${OWN_MAPS}&${STREAM}`, 1),
  "200 ends at its timeout": watch(`${OWN_MAPS}&timeoutSeconds=1`, 1),
  "422 sendInitialEvents without a match": get(`${MAPS}?watch=true&sendInitialEvents=true`),
  "422 a match without sendInitialEvents": get(
    `${MAPS}?watch=true&resourceVersion=1&resourceVersionMatch=NotOlderThan`,
  ),
  "400 a bad selector": get(`${MAPS}?watch=true&labelSelector=%3D`),
  "400 a bad timeout": get(`${MAPS}?watch=true&timeoutSeconds=soon`),
  "200 watch=false is a list": get(`${OWN_MAPS}&watch=false`),
});

compare(servers, "forms of an answer", {
  "200 metadata": [given(map()), get(MAP, METADATA)],
  "200 a list of metadata": [given(map()), get(OWN_MAPS, METADATA_LIST)],
  "406 a list as one object's metadata": get(OWN_MAPS, METADATA),
  "406 one object as a list of metadata": [given(map()), get(MAP, METADATA_LIST)],
  "200 a table": [three, get(`${OWN_MAPS}&limit=2`, TABLE)],
  "200 an empty table": get(OWN_MAPS, TABLE),
  "200 a table with objects": [given(map()), get(`${MAP}?includeObject=Object`, TABLE)],
  "200 a table without objects": [given(map()), get(`${MAP}?includeObject=None`, TABLE)],
  "400 a table with something else": [given(map()), get(`${MAP}?includeObject=All`, TABLE)],
  "200 a Scale as a table": [
    given(deployment()),
    only(["columnDefinitions"], get(`${DEPLOYMENT}/scale`, TABLE)),
  ],
  "200 YAML": [
    given(map({}, { data: { a: "yes", b: "1", c: "x\ny" } })),
    only((text) => parse(text, { version: "1.1" }).data, get(MAP, "application/yaml")),
  ],
  "200 the first type that is known": [given(map()), get(MAP, "text/html, application/json")],
  "200 the type of the highest quality": [
    given(map()),
    codeOf(get(MAP, "application/json;q=0.5, application/yaml")),
  ],
  "406 an unknown type": get(MAPS, "text/html"),
  "406 an unknown view": get(MAPS, "application/json;as=Chart;g=meta.k8s.io;v=v1"),
  "200 pretty": [given(map()), get(`${MAP}?pretty=true`)],
});

compare(servers, "URLs and methods", {
  "404 an unknown resource": get("/api/v1/things"),
  "404 an unknown subresource": [given(map()), get(`${MAP}/status`)],
  "404 an object without its namespace": get("/api/v1/configmaps/$name"),
  "404 a namespace for a kind that has none": get(`${NAMESPACES}/$ns/nodes`),
  "404 a resource in capitals": get("/api/v1/ConfigMaps"),
  "200 a last slash": [given(map()), get(`${MAP}/`)],
  "200 an escaped name": [given(map({ name: "a.b" })), get(`${MAPS}/a%2Eb`)],
  "404 a name that cannot be one": get(`${MAPS}/No_Such`),
  "400 a name with a percent sign": get(`${MAPS}/a%25b`),
  "200 an unknown parameter": get(`${OWN_MAPS}&colour=red`),
  "200 a timeout": get(`${OWN_MAPS}&timeout=30s`),
  "405 POST to an object": post(MAP, named()),
  "405 PUT to a list": put(MAPS, named()),
  "405 PATCH to a list": merge(MAPS, {}),
  "405 POST across namespaces": post("/api/v1/configmaps", named()),
  "405 DELETE of a status": [given(service()), remove(`${SERVICE}/status`)],
  "405 GET of an eviction": [given(pod()), get(`${POD}/eviction`)],
  "405 a list of reviews": get("/apis/authentication.k8s.io/v1/tokenreviews"),
  "405 OPTIONS": send("OPTIONS", MAPS),
  "200 healthz": get("/healthz"),
  "200 livez": get("/livez"),
  "200 readyz": get("/readyz"),
  "200 the version": only(["major", "minor"], get("/version")),
});
