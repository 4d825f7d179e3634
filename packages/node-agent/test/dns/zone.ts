import { keyOf, serviceKeyOf } from "@reddwarf/core";

const service = (name, spec) => ({ metadata: { namespace: "ns", name }, spec });
const alias = (name, externalName) => service(name, { type: "ExternalName", externalName });
const slice = (name, endpoints, ports) => ({
  metadata: { namespace: "ns", labels: { "kubernetes.io/service-name": name } },
  addressType: "IPv4",
  endpoints,
  ports,
});
const at = (address, hostname, ready = true) => ({ addresses: [address], hostname, conditions: { ready } });
const many = (count) => Array.from({ length: count }, (_, index) => at(`10.89.${index >> 8}.${index & 255}`));
const SQL = [{ name: "sql", port: 5432, protocol: "TCP" }];

const SERVICES = [
  service("web", {
    clusterIP: "10.96.0.7",
    ports: [
      { name: "http", port: 80, protocol: "TCP" },
      { name: "quic", port: 443, protocol: "UDP" },
    ],
  }),
  ...["db", "down", "portless", "many"].map((name) => service(name, { clusterIP: "None" })),
  alias("inner", "web.ns.svc.cluster.local."),
  alias("outer", "www.example.test"),
  alias("dangling", "gone.ns.svc.cluster.local"),
  alias("circle", "circle.ns.svc.cluster.local"),
  alias("overlong", `${"a".repeat(64)}.test`),
];
const SLICES = [
  slice("db", [at("10.88.0.2", "db-0"), at("10.88.0.3"), at("10.88.0.4", "db-2", false)], SQL),
  slice("db", [at("10.88.0.2", "db-0")], SQL),
  slice("down", null, null),
  slice("portless", [at("10.88.0.9", "peer")]),
  slice("many", many(300), SQL),
];

export const ZONE = {
  domain: "cluster.local",
  address: "10.88.0.1",
  isComplete: () => true,
  service: (key) => SERVICES.find(({ metadata }) => keyOf(metadata) === key),
  servicesIn: (namespace) => SERVICES.filter(({ metadata }) => metadata.namespace === namespace),
  servicesAt: (address) => SERVICES.filter(({ spec }) => spec.clusterIP === address),
  slicesOf: (key) => SLICES.filter((each) => serviceKeyOf(each) === key),
};
