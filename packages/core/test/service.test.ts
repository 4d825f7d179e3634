import { serviceBackends } from "../src";

const service = { metadata: { namespace: "ns", name: "web" } };
const at = (address, conditions) => ({ addresses: [address], conditions });
const slice = (endpoints, { name = "web", namespace = "ns", ...more } = {}) => ({
  metadata: { namespace, labels: { "kubernetes.io/service-name": name } },
  addressType: "IPv4",
  ports: [{ name: "http", port: 8080, protocol: "TCP" }],
  endpoints,
  ...more,
});
const summary = ({ address, port, ...state }) =>
  [`${address}:${port}`, ...["ready", "serving", "terminating"].filter((key) => state[key])].join(" ");
const [one, leaving] = [at("10.0.0.1"), { ready: false, serving: true, terminating: true }];

test.each([
  ["takes no conditions as ready", [slice([one])], ["10.0.0.1:8080 ready serving"]],
  ["lets serving follow ready", [slice([at("10.0.0.1", { ready: false })])], ["10.0.0.1:8080"]],
  ["keeps one that is leaving", [slice([at("10.0.0.1", leaving)])], ["10.0.0.1:8080 serving terminating"]],
  [
    "counts an address once, at its best",
    [slice([at("10.0.0.1", leaving)]), slice([one]), slice([at("10.0.0.1", { ready: false })])],
    ["10.0.0.1:8080 ready serving"],
  ],
  [
    "takes each slice's own number for the port, and sorts",
    [slice([at("10.0.0.2")], { ports: [{ name: "http", port: 81 }] }), slice([one])],
    ["10.0.0.1:8080 ready serving", "10.0.0.2:81 ready serving"],
  ],
  [
    "passes over other Services, families, ports and protocols, and empty slices",
    [
      slice([one], { name: "db" }),
      slice([one], { namespace: "other" }),
      slice([at("fd00::1")], { addressType: "IPv6" }),
      slice([one], { ports: [{ name: "admin", port: 1 }] }),
      slice([one], { ports: [{ name: "http", port: 1, protocol: "UDP" }] }),
      slice([one], { ports: null }),
      slice(null),
    ],
    [],
  ],
])("serviceBackends %s", (_, slices, want) => {
  expect(serviceBackends(service, slices, { name: "http", port: 80 }).map(summary)).toEqual(want);
});
