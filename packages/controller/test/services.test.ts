import fc from "fast-check";
import { plan as planMirror } from "../src/endpoint-mirroring/plan";
import { plan as planSlices } from "../src/endpoint-slice/plan";
import { plan as planEndpoints } from "../src/endpoints/plan";
import { plan as planBalancers } from "../src/load-balancer/plan";
import { aPod, metadataOf, secondsAgo } from "./support/objects";

const aService = (spec = {}, metadata = {}) => ({
  metadata: metadataOf("web", metadata),
  spec: { selector: { app: "web" }, ports: [{ name: "http", port: 80, targetPort: "http" }], ...spec },
  status: {},
});

function podAt(number, { ports = { http: 8080 }, spec, ...more } = {}) {
  const containers = [
    { ports: Object.entries(ports).map(([name, containerPort]) => ({ name, containerPort })) },
  ];
  const pod = aPod(`pod-${number}`, { spec: { containers, ...spec }, ...more });
  return { ...pod, status: { ...pod.status, podIP: `10.0.${number >> 8}.${number & 255}` } };
}

const podsUpTo = (count, more) => Array.from({ length: count }, (_, number) => podAt(number, more));
const NODES = new Map([["a", { metadata: {} }]]);
const DELETED = { deletionTimestamp: secondsAgo(1) };

let serial = 0;
/** As a server would store them. */
function applied(slices, steps) {
  const written = steps
    .filter(({ op }) => op !== "delete")
    .map(({ slice }) => ({ ...slice, metadata: metadataOf(`slice-${serial++}`, slice.metadata) }));
  const kept = slices.filter(
    ({ metadata }) => !steps.some(({ slice }) => slice.metadata.name === metadata.name),
  );
  return JSON.parse(JSON.stringify([...kept, ...written]));
}
const slicesFor = (service, pods, before = []) => applied(before, planSlices(service, pods, NODES, before));
const opsOf = (steps) => steps.map(({ op }) => op);

describe("slices", () => {
  const publishing = { publishNotReadyAddresses: true };
  test("leave out a pod on the loopback, which the API would refuse", () => {
    const pod = podAt(1);
    const onLoopback = { ...pod, status: { ...pod.status, podIP: "127.0.0.1" } };
    const [{ endpoints }] = slicesFor(aService(), [onLoopback, podAt(2)]);
    expect(endpoints.map(({ addresses }) => addresses)).toEqual([["10.0.0.2"]]);
  });

  test.each([
    ["a ready pod", {}, {}, ["ready serving"]],
    ["an unready pod", {}, { ready: false }, [""]],
    ["a deleted pod", {}, DELETED, ["serving terminating"]],
    ["a finished pod", publishing, { phase: "Succeeded" }, []],
    ["a pod whose node is gone", {}, { node: "b" }, []],
    ["a published, unready, deleted pod", publishing, { ready: false, ...DELETED }, ["ready terminating"]],
  ])("tell the state of %s", (_, spec, pod, expected) => {
    const [{ endpoints }] = slicesFor(aService(spec), [podAt(1, pod)]);
    expect(
      endpoints.map(({ conditions }) =>
        Object.keys(conditions)
          .filter((key) => conditions[key])
          .join(" "),
      ),
    ).toEqual(expected);
  });

  test("carry the Service's labels, and host names within its subdomain", () => {
    const pods = ["web", "other"].map((subdomain, number) =>
      podAt(number, { spec: { hostname: "h", subdomain } }),
    );
    const [{ metadata, endpoints }] = slicesFor(
      aService({ clusterIP: "None" }, { labels: { tier: "1" } }),
      pods,
    );
    expect(endpoints.map(({ hostname }) => hostname)).toEqual(["h", undefined]);
    expect(metadata.ownerReferences).toMatchObject([{ kind: "Service", uid: "uid-web", controller: true }]);
    expect(metadata.labels).toEqual({
      tier: "1",
      "service.kubernetes.io/headless": "",
      "kubernetes.io/service-name": "web",
      "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
    });
  });

  const pods = podsUpTo(250);
  test.each([
    ["a pod turns unready", pods.with(7, podAt(7, { ready: false })), ["update"]],
    ["a pod is replaced", pods.with(7, podAt(300)), ["update"]],
    ["a pod is added", podsUpTo(251), ["update"]],
    ["more are added than any slice has room for", podsUpTo(310), ["create"]],
    ["a pod has another number for the port", [...pods, podAt(300, { ports: { http: 81 } })], ["create"]],
    ["all pods go", [], ["update", "delete", "delete"]],
  ])("take few writes when %s", (_, next, expected) => {
    expect(opsOf(planSlices(aService(), next, NODES, slicesFor(aService(), pods)))).toEqual(expected);
  });

  test.each([
    ["loses its selector", aService({ selector: undefined })],
    ["becomes an ExternalName", aService({ type: "ExternalName" })],
  ])("go when the Service %s", (_, service) => {
    expect(slicesFor(service, pods, slicesFor(aService(), pods))).toEqual([]);
  });

  test("are not made for a Service that is being deleted", () => {
    expect(slicesFor(aService({}, DELETED), pods)).toEqual([]);
  });

  test("hold each pod once after one pass, whatever they held before", () => {
    const aRound = fc.record({
      from: fc.nat(150),
      count: fc.nat(260),
      oddPort: fc.constantFrom(8080, 81),
      isDoubled: fc.boolean(),
    });
    const property = fc.property(fc.array(aRound, { maxLength: 4 }), (rounds) => {
      let slices = [];
      for (const { from, count, oddPort, isDoubled } of rounds) {
        const portOf = (number) => (number % 2 ? oddPort : 8080);
        const numbers = Array.from({ length: count }, (_, index) => from + index);
        const pods = numbers.map((number) => podAt(number, { ports: { http: portOf(number) } }));
        slices = slicesFor(aService(), pods, [...slices, ...(isDoubled ? slicesFor(aService(), pods) : [])]);
        const held = slices.flatMap(({ endpoints, ports }) =>
          endpoints.map(({ targetRef }) => `${targetRef.name}:${ports[0].port}`),
        );
        expect(held.sort()).toEqual(numbers.map((number) => `pod-${number}:${portOf(number)}`).sort());
        expect(slices.filter(({ endpoints }) => endpoints.length > 100)).toEqual([]);
        expect(slices.filter(({ endpoints }) => endpoints.length === 0)).toHaveLength(count === 0 ? 1 : 0);
        expect(planSlices(aService(), pods, NODES, slices)).toEqual([]);
      }
    });
    fc.assert(property, { seed: 6, numRuns: 40 });
  });
});

describe("Endpoints", () => {
  const endpointsFor = (spec, pods, present) => planEndpoints(aService(spec), pods, present)?.endpoints;
  const summary = ({ addresses = [], notReadyAddresses = [], ports = [] }) =>
    [addresses, notReadyAddresses, ports]
      .map((list) => list.map(({ ip, port }) => port ?? ip.slice(7)).join())
      .join("|");
  const twoPorts = { ports: ["http", "admin"].map((name) => ({ name, port: 1, targetPort: name })) };

  test.each([
    [
      "part the ready from the unready",
      {},
      [podAt(1), podAt(2, { ready: false }), podAt(3, DELETED)],
      ["1|2|8080"],
    ],
    [
      "publish all when asked",
      { publishNotReadyAddresses: true },
      [podAt(2, { ready: false }), podAt(3, DELETED)],
      ["2,3||8080"],
    ],
    ["leave out a pod without the port", {}, [podAt(1, { ports: {} })], []],
    ["need no ports when headless", { clusterIP: "None", ports: undefined }, [podAt(1)], ["1||"]],
    [
      "join ports with the same pods",
      twoPorts,
      [podAt(1, { ports: { http: 8080, admin: 9 } })],
      ["1||9,8080"],
    ],
    [
      "part ports with other pods",
      twoPorts,
      [podAt(1, { ports: { http: 8080, admin: 9 } }), podAt(2)],
      ["1||9", "1,2||8080"],
    ],
    [
      "find a sidecar's port",
      {},
      [
        podAt(1, {
          ports: {},
          spec: {
            initContainers: [{ restartPolicy: "Always", ports: [{ name: "http", containerPort: 7 }] }],
          },
        }),
      ],
      ["1||7"],
    ],
  ])("%s", (_, spec, pods, expected) => {
    const endpoints = endpointsFor(spec, pods);
    expect(endpoints.subsets.map(summary)).toEqual(expected);
    expect(endpointsFor(spec, pods.toReversed(), endpoints)).toBeUndefined();
  });

  test.each([
    [
      1500,
      [
        [750, 0],
        [250, 0],
      ],
    ],
    [
      800,
      [
        [600, 150],
        [200, 50],
      ],
    ],
  ])("of 2,000 pods with %d ready are cut in proportion, the ready first", (readyCount, expected) => {
    const pods = Array.from({ length: 2000 }, (_, number) =>
      podAt(number, { ready: number < readyCount, ports: { http: number % 4 ? 1 : 2 } }),
    );
    const cut = endpointsFor({}, pods);
    expect(
      cut.subsets.map(({ addresses, notReadyAddresses = [] }) => [
        addresses.length,
        notReadyAddresses.length,
      ]),
    ).toEqual(expected);
    expect(cut.metadata.annotations).toEqual({ "endpoints.kubernetes.io/over-capacity": "truncated" });
    expect(endpointsFor({}, pods.slice(0, 1000), cut).metadata.annotations).toEqual({});
  });

  test("that were written after their Service went are kept", () => {
    const present = { metadata: metadataOf("web", { resourceVersion: "5" }) };
    expect(
      [undefined, 4, 6].map((deletedAt) => planEndpoints(undefined, [], present, deletedAt)?.op),
    ).toEqual([undefined, undefined, "delete"]);
  });
});

test.each([
  ["by family", {}, ["IPv4", "IPv6"]],
  ["unless told not to", { labels: { "endpointslice.kubernetes.io/skip-mirror": "true" } }, []],
  ["unless they are a lock", { annotations: { "control-plane.alpha.kubernetes.io/leader": "" } }, []],
])("Endpoints are mirrored %s", (_, metadata, expected) => {
  const subsets = [{ addresses: [{ ip: "192.0.2.1" }, { ip: "2001:db8::1" }], ports: [{ port: 1 }] }];
  const steps = planMirror(
    aService({ selector: undefined }),
    { metadata: metadataOf("web", metadata), subsets },
    [],
  );
  expect(steps.map(({ slice }) => slice.addressType)).toEqual(expected);
});

describe("LoadBalancers", () => {
  const aNode = (address, labels = {}, status = "True") => ({
    metadata: { name: address, labels },
    status: {
      conditions: [{ type: "Ready", status }],
      addresses: [{ type: "InternalIP", address }],
      daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
    },
  });
  const portsOf = (numbers) => numbers.map((port) => (port.port ? port : { port, protocol: "TCP" }));
  const wanting = (age, wanted, held = []) => ({
    ...aService(
      { type: "LoadBalancer", ports: portsOf(wanted) },
      { name: `s${age}`, creationTimestamp: secondsAgo(age) },
    ),
    status: { loadBalancer: { ingress: [{ ports: portsOf(held) }] } },
  });
  const apiEndpoints = { subsets: [{ addresses: [{ ip: "192.0.2.1" }], ports: [{ port: 6443 }] }] };

  test.each([
    ["the older gets a port", [wanting(1, [80]), wanting(2, [80])], ["80", "waits for the Service ns/s2"]],
    ["protocols don't clash", [wanting(2, [53]), wanting(1, [{ port: 53, protocol: "UDP" }])], ["53", "53"]],
    [
      "one that waits holds nothing",
      [wanting(3, [80]), wanting(2, [80, 443]), wanting(1, [443])],
      ["80", "waits for the Service ns/s3", "443"],
    ],
    [
      "an edit takes no port away",
      [wanting(2, [80, 443], [443]), wanting(1, [80], [80])],
      ["443 waits for the Service ns/s1", "80"],
    ],
    ["two can swap", [wanting(2, [80], [443]), wanting(1, [443], [80])], ["80", "443"]],
    [
      "a node port is taken",
      [wanting(1, [30080]), aService({ ports: [{ nodePort: 30080 }] })],
      ["waits for the Service ns/web"],
    ],
    [
      "the cluster's ports are taken",
      [wanting(2, [6443]), wanting(1, [10250])],
      ["waits for the API server", "waits for the agent of 192.0.2.1"],
    ],
  ])("%s", (_, services, expected) => {
    const summary = ({ ingress, problem }) =>
      [
        ...(ingress[0]?.ports ?? []).map(({ port }) => port),
        problem?.message.replace(/.* taken by (.*)\. This.*/, "waits for $1"),
      ]
        .join(" ")
        .trim();
    expect(planBalancers({ services, nodes: [aNode("192.0.2.1")], apiEndpoints }).map(summary)).toEqual(
      expected,
    );
  });

  test("get each address of a ready node that is not excluded, once", () => {
    const excluded = aNode("192.0.2.3", { "node.kubernetes.io/exclude-from-external-load-balancers": "" });
    const nodes = [aNode("192.0.2.1"), aNode("192.0.2.1"), aNode("192.0.2.2", {}, "Unknown"), excluded];
    expect(planBalancers({ services: [wanting(1, [80])], nodes })[0].ingress).toEqual([
      { ip: "192.0.2.1", ipMode: "VIP", ports: [{ port: 80, protocol: "TCP" }] },
    ]);
  });
});
