import { isPodReady, Nodes, Services, zoneConfigOf } from "@reddwarf/core";
import { describeWith, until } from "@reddwarf/testing";
import { ILLUMOS } from "@reddwarf/testing/illumos";
import { IDLE, mainOf, shell } from "../test-node";
import { ZonesNode } from "./zones-node";

/** One of the two that the agent wants. */
const FOREIGN_RULE = "map e1000g0 from 10.88.0.0/24 to any -> 0/32 portmap tcp/udp 10000:60000";

describeWith(ILLUMOS, "an illumos host", () => {
  let node, before;
  const things = (pattern) => node.host.inventory().filter((thing) => pattern.test(thing));
  const network = () => things(/^(etherstub|vnic|interface|address|nat) /);

  beforeAll(async () => {
    node = await ZonesNode.start(["--pod-network", "bridge"]);
    await node.client.create(Nodes, { metadata: { name: node.name }, spec: { podCIDR: "10.88.0.0/24" } });
    await node.host.sh(`svcadm enable -s network/ipfilter; echo "${FOREIGN_RULE}" | ipnat -f -`);
    before = network();
  }, 120_000);
  afterAll(() => node.stop());

  test.each([
    [["--supported-brands", "lx,pkgsrc"], /can't run the brand pkgsrc.*reddwarf brand install/],
    [["--storage-pool", "tank"], /\/zones is in use|no ZFS pool tank/],
    [["--zonepath-prefix", "/elsewhere"], /rpool\/zones is mounted at \/zones, not at \/elsewhere/],
    [["--zonepath-prefix", "/a;b"], /--zonepath-prefix.*absolute path/],
    [["--etherstub-name", "my-stub"], /--etherstub-name.*must name a link/],
    [["--etherstub-name", "e1000g0"], /e1000g0 is not an etherstub/],
    [["--physical-link", "igb7"], /no link igb7/],
  ])("refuses to start with %j", async (flags, cause) => {
    const { code, stderr } = await node.spawnAgent([...node.flags, ...flags]).finished;
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(cause) });
    expect(network()).toEqual(before);
  });

  test("a pod keeps its zone and address through the agent's restart, and its address through the host's", async () => {
    await node.startAgent();
    const [{ status }] = await Promise.all(
      ["kept", "dropped"].map((name) => node.run(name, { containers: [shell(IDLE)] })),
    );
    const [net] = node.host.configOf(node.zoneOf("kept")).resources.filter(({ type }) => type === "net");
    expect(net.properties).toMatchObject({ "allowed-address": `${status.podIP}/24`, defrouter: "10.88.0.1" });
    expect(things(/^nat .*10\.88\.0\.0/)).toHaveLength(2);
    // The one call is this test's own.
    expect(node.host.calls.filter(({ line }) => line.startsWith("svcadm"))).toHaveLength(1);

    await node.agent.stop("SIGKILL");
    await node.delete("dropped", { gracePeriodSeconds: 0 });
    const boots = () => node.host.calls.filter(({ line }) => line.endsWith(" boot")).length;
    const bootsBefore = boots();
    await node.startAgent();
    await until(() => expect(things(/dropped|^vnic .*_\d+$/)).toEqual([`vnic ${net.properties.physical}`]));
    expect([boots(), mainOf(await node.find("kept")).restartCount]).toEqual([bootsBefore, 0]);
    expect(things(/^nat /)).toHaveLength(2);

    await node.agent.stop("SIGKILL");
    await node.host.reboot();
    await node.host.sh(`svcadm enable -s network/ipfilter; echo "${FOREIGN_RULE}" | ipnat -f -`);
    await node.startAgent();
    const pod = await node.until("kept", (pod) => mainOf(pod).restartCount === 1 && isPodReady(pod));
    expect(pod.status.podIP).toBe(status.podIP);
    expect(things(/^nat /)).toHaveLength(2);
  }, 120_000);

  test("the gateway takes more Services' addresses than an interface does by default", async () => {
    const externalIPs = Array.from(
      { length: 260 },
      (_, index) => `198.18.${index >> 7}.${(index & 127) + 1}`,
    );
    const metadata = { namespace: "default", name: "many" };
    await node.client.create(Services, { metadata, spec: { ports: [{ port: 80 }], externalIPs } });
    await until(() => expect(things(/^address .* 198\.18\./)).toHaveLength(260));
  }, 60_000);

  test("reddwarf down leaves the network as it was, other owners' rules included", async () => {
    await node.agent.stop();
    expect(await node.reddwarf("down", "--data-dir", node.dataDir)).toMatchObject({ code: 0 });
    expect([network(), things(/rw-/)]).toEqual([before, []]);
  });

  test("someone else's zone of the same name is left alone", async () => {
    const { name } = zoneConfigOf(await node.find("kept"));
    await node.host.sh(`zonecfg -z ${name} "create -t sparse; set zonepath=/zones/theirs"`);
    const theirs = JSON.stringify(node.host.configOf(name));
    await node.startAgent([...node.flags, "--physical-link", "e1000g0"]);
    await node.event("kept", /exists already, and this agent did not make it/);
    expect(JSON.stringify(node.host.configOf(name))).toBe(theirs);
    await node.host.sh(`zonecfg -z ${name} delete -F`);
  });

  test("pods can be on a physical link, without an etherstub, NAT or Services", async () => {
    await node.until("kept", (pod) => mainOf(pod).restartCount === 2 && isPodReady(pod));
    expect(await node.host.sh("dladm show-vnic -p -o over")).toBe("e1000g0\n");
    await node.event("many", /NotRouted: .*under --physical-link/);
    await node.remove("kept");
    expect(network()).toEqual(before);
  });
});
