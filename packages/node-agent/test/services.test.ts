import { Ipv4Range } from "@reddwarf/core";
import { describeWith, TestHost } from "@reddwarf/testing";
import fc from "fast-check";
import { NftablesForwarder } from "../src/network/nftables/forwarder";
import { staleFlows } from "../src/network/nftables/udp-flows";
import { planRoutes } from "../src/network/routes";
import { frontendKey } from "../src/services/forwarder";
import { serviceFrontends } from "../src/services/frontends";
import { FrontendTable } from "../src/services/table";

const NAMES = { bridge: "rdw0000000", table: "reddwarf-0000000", metric: 7 };
const range = (text) => Ipv4Range.parse(text);
const byKey = (frontends) => new Map(frontends.map((frontend) => [frontendKey(frontend), frontend]));

describe("a Service's frontends", () => {
  const here = { addresses: ["10.88.0.2"], nodeName: "a" };
  const there = { addresses: ["10.88.1.2"], nodeName: "b" };
  const leaving = { conditions: { ready: false, serving: true, terminating: true } };
  const list = (backends) => backends?.map(({ address }) => address).join("+");

  function frontendsOf({ spec = {}, status = {}, annotations = {}, endpoints = [here, there], port = 8080 }) {
    const metadata = {
      namespace: "default",
      name: "web",
      annotations,
      labels: { "kubernetes.io/service-name": "web" },
    };
    const service = { metadata, spec: { clusterIP: "10.96.0.9", ports: [{ port: 80 }], ...spec }, status };
    return serviceFrontends(service, [{ metadata, addressType: "IPv4", ports: [{ port }], endpoints }], "a");
  }

  test.each([
    { name: "a headless one has none", spec: { clusterIP: "None" }, want: [] },
    { name: "SCTP is left out", spec: { ports: [{ port: 80, protocol: "SCTP" }] }, want: [] },
    { name: "an impossible port is no backend", port: 70_000, want: ["tcp/10.96.0.9/80 "] },
    {
      name: "IPv6 is left out",
      spec: { externalIPs: ["2001:db8::1"] },
      endpoints: [here],
      want: ["tcp/10.96.0.9/80 10.88.0.2"],
    },
    {
      name: "the last resort is chosen for each policy on its own",
      spec: { ports: [{ port: 80, nodePort: 30_080 }], externalTrafficPolicy: "Local" },
      endpoints: [{ ...here, ...leaving }, there],
      want: ["tcp/10.96.0.9/80 10.88.1.2", "tcp/node/30080 10.88.1.2 10.88.0.2"],
    },
    {
      name: "a balancer that is a proxy keeps its traffic",
      spec: { type: "LoadBalancer", internalTrafficPolicy: "Local" },
      status: { loadBalancer: { ingress: [{ ip: "192.0.2.1", ipMode: "Proxy" }, { ip: "192.0.2.2" }] } },
      want: ["tcp/10.96.0.9/80 10.88.0.2", "tcp/192.0.2.2/80 10.88.0.2+10.88.1.2"],
    },
  ])("$name", ({ want, ...given }) => {
    const summary = (each) =>
      [frontendKey(each), list(each.backends), list(each.localBackends) ?? []].flat().join(" ");
    expect(frontendsOf(given).map(summary)).toEqual(want);
  });

  test.each([
    [undefined, undefined, undefined],
    [[" 192.0.2.9/24"], "10.0.0.0/8", ["192.0.2.0/24"]],
    [undefined, "10.0.0.0/8, 192.0.2.0/24", ["10.0.0.0/8", "192.0.2.0/24"]],
    [["2001:db8::/32"], undefined, []],
    [undefined, "1.2.3.4 } accept", []],
  ])("the source ranges %j and the annotation %j admit %j", (loadBalancerSourceRanges, annotation, want) => {
    const [, balanced] = frontendsOf({
      spec: { type: "LoadBalancer", loadBalancerSourceRanges },
      status: { loadBalancer: { ingress: [{ ip: "192.0.2.2" }] } },
      annotations: { "service.beta.kubernetes.io/load-balancer-source-ranges": annotation },
    });
    expect(balanced.sourceRanges).toEqual(want);
  });
});

const someBackends = fc.subarray(
  ["10.88.0.2", "10.88.0.3", "10.88.1.2"].map((address) => ({ address, port: 80 })),
);
const aFrontend = fc
  .record(
    {
      protocol: fc.constantFrom("TCP", "UDP"),
      address: fc.constantFrom("10.96.0.9", undefined),
      port: fc.constant(80),
      backends: someBackends,
      isInternal: fc.boolean(),
      localBackends: someBackends,
      sourceRanges: fc.subarray(["192.0.2.0/24", "192.0.2.7/32", "0.0.0.0/0"]),
      affinitySeconds: fc.constantFrom(1, 86_400),
    },
    { requiredKeys: ["protocol", "address", "port", "backends"] },
  )
  .map((frontend) => ({ ...frontend }));

test("the table's changes add up to what its owners last asked for, in whatever order they asked", () => {
  const owners = ["2026", "2025", "2025"].map((since, index) => ({ name: `Service ${index}`, since }));
  const wishes = fc.array(fc.tuple(fc.constantFrom(...owners), fc.array(aFrontend, { maxLength: 3 })));
  const property = fc.property(wishes, (steps) => {
    const [table, fresh, sum] = [new FrontendTable(), new FrontendTable(), new Map()];
    for (const [owner, frontends] of steps) {
      table.set(owner, frontends);
      for (const [key, frontend] of table.takeChanges())
        void (frontend ? sum.set(key, frontend) : sum.delete(key));
      table.set(owner, structuredClone(frontends));
      expect(table.takeChanges().size).toBe(0);
    }
    for (const [owner, frontends] of [...new Map(steps)].reverse()) fresh.set(owner, frontends);
    expect(sum).toEqual(fresh.takeChanges());
  });
  fc.assert(property, { seed: 1 });
});

describe("routes", () => {
  const host = [
    { dst: "default", gateway: "192.0.2.254", dev: "eth0" },
    { dst: "192.0.2.0/24", dev: "eth0", scope: "link" },
    { dst: "192.0.2.1", dev: "eth0", type: "local", table: "local" },
  ];
  const ours = { dst: "10.88.1.0/24", gateway: "192.0.2.2", dev: "eth0", protocol: "82", metric: 7 };
  const ADD = "route replace 10.88.1.0/24 via 192.0.2.2 proto 82 metric 7";

  test.each([
    { name: "a neighbour gets one", commands: [ADD] },
    { name: "one that is right stays", routes: [ours] },
    { name: "one that is wrong is replaced", routes: [{ ...ours, gateway: "192.0.2.3" }], commands: [ADD] },
    {
      name: "another agent's is neither used nor removed",
      routes: [{ ...ours, metric: 8 }],
      commands: [ADD],
    },
    {
      name: "a node on this host needs none",
      address: "192.0.2.1",
      routes: [ours],
      commands: ["route delete 10.88.1.0/24 proto 82 metric 7"],
    },
    {
      name: "one made by hand serves a far node",
      address: "198.51.100.1",
      routes: [{ ...ours, protocol: "static" }],
    },
    {
      name: "a network of the host is not taken over",
      routes: [{ dst: "10.88.1.128/25", dev: "eth1", scope: "link" }],
      problems: ["its pod range 10.88.1.0/24 overlaps 10.88.1.128/25 on eth1"],
    },
  ])("$name", ({ routes = [], address = "192.0.2.2", commands = [], problems = [] }) => {
    const peers = [{ name: "b", address, range: range("10.88.1.0/24") }];
    const plan = planRoutes([...host, ...routes], { peers, clusterIps: ["10.96.0.1"] }, NAMES);
    expect([plan.commands, [...plan.problems.values()]]).toEqual([commands, problems]);
  });
});

test.each([
  { name: "stays with a backend", to: "192.0.2.1", answerer: "10.88.0.2", isStale: false },
  { name: "ends with its backend", to: "192.0.2.1", answerer: "10.88.0.3", isStale: true },
  {
    name: "ends if it began before the port was forwarded",
    to: "192.0.2.1",
    answerer: "192.0.2.1",
    isStale: true,
  },
  { name: "to another host's port is none of ours", to: "192.0.2.9", answerer: "192.0.2.9", isStale: false },
])("a UDP flow $name", ({ to, answerer, isStale }) => {
  const listing = `udp 17 29 src=192.0.2.5 dst=${to} sport=9 dport=53 [UNREPLIED] src=${answerer} dst=192.0.2.5 sport=53 dport=9 use=1`;
  const all = byKey([{ protocol: "UDP", port: 53, backends: [{ address: "10.88.0.2", port: 53 }] }]);
  expect(staleFlows(listing, { changed: all, all }, ["192.0.2.1"])).toHaveLength(Number(isStale));
});

describeWith(["root", "nft"], "nftables", () => {
  let host;
  beforeAll(async () => (host = await TestHost.create("host", "127.0.0.1")));
  afterAll(() => host.stop());

  /** It is held to the host, and so to TCP: the clean-up of UDP flows would run outside. */
  async function aForwarder(table, frontends) {
    const change = (command, lines) => host.run(command, { stdin: lines.join("\n") });
    const forwarder = new NftablesForwarder({ ...NAMES, table }, change, console);
    await forwarder.reset({ range: range("10.88.0.0/24"), peers: [], frontends });
    return forwarder;
  }

  async function contentOf(table) {
    const text = await host.run(["nft", "list", "table", table]);
    const parts = text.split(/\n(?=\t\w|\})/).map((part) => part.trim());
    return parts.filter((part) => !/^(table|set (stamp|hairpins))/.test(part)).sort();
  }

  test("any run of updates leaves the table that a fresh start makes", async () => {
    const forwarder = await aForwarder("updated", new Map());
    const table = new FrontendTable();
    const rounds = fc.sample(fc.array(aFrontend, { maxLength: 3 }), { seed: 1, numRuns: 40 });
    for (const [round, frontends] of rounds.entries()) {
      table.set(
        { name: "all", since: "" },
        frontends.map((each) => ({ ...each, protocol: "TCP" })),
      );
      await forwarder.update(table.takeChanges());
      if (round % 4 > 0) continue;
      await aForwarder("fresh", table.frontends);
      expect(await contentOf("updated")).toEqual(await contentOf("fresh"));
    }
  });

  test("an update fails whole on a table that was restored from a copy", async () => {
    const forwarder = await aForwarder("restored", new Map());
    const copy = await host.run(["nft", "list", "table", "restored"]);
    const addition = (port) => byKey([{ protocol: "TCP", port, backends: [] }]);
    await forwarder.update(addition(1));
    await host.run(["nft", "--file", "-"], { stdin: `flush ruleset\n${copy}` });
    await expect(forwarder.update(addition(2))).rejects.toThrow("stamp");
    expect(await host.run(["nft", "list", "table", "restored"])).toBe(copy);
  });
});
