import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatIpv4, Ipv4Range, Nodes } from "@reddwarf/core";
import { describeWith, scratchDirectory } from "@reddwarf/testing";
import fc from "fast-check";
import { overlappingRoute, podMtu } from "../src/network/host-network";
import { Leases } from "../src/network/leases";
import { hostsFile, parseResolver, resolverFile, withoutLoopback } from "../src/network/name-files";
import { IDLE, shell, TestNode } from "./test-node";

const scratch = scratchDirectory();
afterAll(() => rmSync(scratch, { recursive: true }));

describe("leases", () => {
  const range = Ipv4Range.parse("10.88.0.8/29");
  const USABLE = ["10.88.0.10", "10.88.0.11", "10.88.0.12", "10.88.0.13", "10.88.0.14"];

  test("no address is shared or lost, whenever the agent restarts", () => {
    let runs = 0;
    const steps = fc.array(fc.tuple(fc.constantFrom(..."abcdefgh"), fc.boolean()), { size: "medium" });
    const property = fc.property(steps, (changes) => {
      const directory = join(scratch, String(runs++));
      const held = new Map();
      let leases = new Leases(directory);
      for (const [uid, restarts] of changes) {
        if (restarts) leases = new Leases(directory);
        expect(leases.addressOf(uid)).toBe(held.get(uid));
        if (held.delete(uid)) {
          leases.release(uid);
          continue;
        }
        const free = USABLE.filter((address) => ![...held.values()].map(formatIpv4).includes(address));
        const address = leases.take(uid, range);
        expect(free.length > 0 ? free : [undefined]).toContain(address && formatIpv4(address));
        if (address) held.set(uid, address);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  });

  test("what a crash left half written is dropped", () => {
    const directory = join(scratch, "crashed");
    new Leases(directory).take("whole", range);
    writeFileSync(join(directory, "cut"), '{"addr');
    writeFileSync(join(directory, "unfinished.new"), '{"address":1}');
    expect([new Leases(directory).uids, readdirSync(directory)]).toEqual([["whole"], ["whole"]]);
  });
});

test.each([
  ["default", "eth0", false],
  ["0.0.0.0/1", "tun0", false],
  ["10.88.2.0/24", "eth0", false],
  ["10.88.1.0/24", "own", false],
  ["10.88.1.0/24", "eth0", true],
  ["10.0.0.0/8", "tun0", true],
  ["10.88.1.7", "lo", true],
  ["10.88.1.128/25", undefined, true],
])("a route to %s on %s is in the way of 10.88.1.0/24: %s", (dst, dev, overlaps) => {
  expect(overlappingRoute([{ dst, dev }], Ipv4Range.parse("10.88.1.0/24"), "own") !== undefined).toBe(
    overlaps,
  );
});

test.each([
  ["narrow", 1400],
  ["wide", 1500],
])("with a %s way out, a pod's MTU is %d", (dev, mtu) => {
  const links = [
    { ifname: "narrow", mtu: 1400 },
    { ifname: "wide", mtu: 9000 },
  ];
  expect(podMtu({ links, routes: [{ dst: "default", dev }] })).toBe(mtu);
});

test.each([
  ["link", /^127.0.0.1\tlocalhost\n.*\n10.88.0.2\tweb\n10.1.1.1\ta b\n$/],
  ["loopback", /\n127.0.0.1\tweb\n10.1.1.1\ta b\n$/],
  ["host", /^the host's\n10.1.1.1\ta b\n$/],
])("/etc/hosts on the network %s", (kind, expected) => {
  const spec = { hostAliases: [{ ip: "10.1.1.1", hostnames: ["a", "b"] }, { ip: "10.2.2.2" }] };
  const sandbox = { hostname: "web", network: { kind, address: "10.88.0.2" } };
  expect(hostsFile({ spec }, sandbox, () => "the host's")).toMatch(expected);
});

test.each([
  [{}, "nameserver 10.0.0.1\nsearch a.test b.test\noptions ndots:1 edns0\n"],
  [
    {
      dnsConfig: {
        nameservers: ["10.0.0.1", "10.0.0.2", "10.0.0.3", "10.0.0.4"],
        searches: ["b.test", "c.test"],
        options: [{ name: "ndots", value: "5" }],
      },
    },
    "nameserver 10.0.0.1\nnameserver 10.0.0.2\nnameserver 10.0.0.3\nsearch a.test b.test c.test\noptions ndots:5 edns0\n",
  ],
  [
    { dnsPolicy: "None", dnsConfig: { nameservers: ["10.0.0.9"], options: [{ name: "two\nlines" }] } },
    "nameserver 10.0.0.9\noptions two lines\n",
  ],
])("/etc/resolv.conf for %j", (spec, expected) => {
  const hosts = `# nameserver 10.9.9.9
    nameserver 127.0.0.53\nnameserver ::1\nnameserver\t10.0.0.1 ; near
    domain old.test\nsearch a.test b.test\noptions ndots:1\noptions edns0`;
  expect(resolverFile({ spec }, withoutLoopback(parseResolver(hosts)))).toBe(expected);
});

describeWith(["redis-server"], "simulated pods", () => {
  let node;
  beforeAll(async () => (node = await TestNode.start(["--runtime", "simulated", "--pod-network", "bridge"])));
  afterAll(() => node.stop());

  const addressOf = async (name) => (await node.run(name, { containers: [shell(IDLE)] })).status.podIP;

  test("run without an address while the node has no range, and then get lasting ones", async () => {
    expect(await addressOf("early")).toBeUndefined();
    await node.client.patch(Nodes, node, { spec: { podCIDR: "10.88.7.0/24" } });
    await node.agent.stop("SIGKILL");
    await node.startAgent();
    const first = await addressOf("first");
    await node.agent.stop("SIGKILL");
    await node.startAgent();
    const second = await addressOf("second");
    expect([first, second]).toEqual([expect.stringMatching(/^10.88.7./), expect.stringMatching(/^10.88.7./)]);
    expect(second).not.toBe(first);
    expect((await node.find("first")).status.podIP).toBe(first);
  });
});
