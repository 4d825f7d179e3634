// A simulated illumos host and a Linux one on one switch. The pod z is a zone, and l a container.
import { Events, isPodReady, Nodes, Pods, Services } from "@reddwarf/core";
import { built, describeWith, HOSTS_NEED, TestHosts, until } from "@reddwarf/testing";
import { ILLUMOS, IllumosHost } from "@reddwarf/testing/illumos";
import { answerers, appCommand, appSpec, ask, askFromPod, distinct } from "./app";

const DATA = "/var/reddwarf";
const PORTS = [
  { name: "web", port: 80, targetPort: "web" },
  { name: "datagrams", port: 80, targetPort: "datagrams", protocol: "UDP" },
];
const MANY = { times: 30 };

describeWith([...new Set([...HOSTS_NEED, ...ILLUMOS])], "Services on illumos", () => {
  let cluster, client, place, illumos, agent, linux, outside, gateway, before, web;
  const ip = {};
  const ref = (name) => ({ namespace: "default", name });
  const things = (pattern) => illumos.inventory().filter((thing) => pattern.test(thing));
  const network = () => things(/^(etherstub|vnic|interface|address|nat|route) /);
  const reddwarf = (...args) => illumos.command([...built("cli"), ...args]);
  const fromZone = (url, options) => askFromPod(place, ip.z, url, options);
  const untilEvent = (name, text) =>
    until(async () => {
      const { items } = await client.list(Events, { fieldSelector: `involvedObject.name=${name}` });
      expect(items.map(({ reason, message }) => `${reason}: ${message}`).join("\n")).toMatch(text);
    });
  const createService = async (name, spec) =>
    (
      await client.create(Services, {
        metadata: ref(name),
        spec: { selector: { app: "a" }, ports: PORTS, ...spec },
      })
    ).spec;

  async function startAgent() {
    const flags = ["--kubeconfig", `${cluster.directory}/agent.kubeconfig`, "--data-dir", DATA];
    const own = ["--node-name", "z", "--runtime", "zones", "--pod-network", "bridge"];
    agent = cluster.spawn(reddwarf("agent", ...flags, ...own));
    await agent.printed(/the node is ready/);
  }

  async function startPod(name, ports) {
    const metadata = { ...ref(name), labels: { app: "a", name } };
    await client.create(Pods, { metadata, spec: appSpec({ nodeName: name }, ports) });
    await until(async () => isPodReady(await client.get(Pods, ref(name))));
    ip[name] = (await client.get(Pods, ref(name))).status.podIP;
  }

  beforeAll(async () => {
    cluster = await TestHosts.start({ nodes: ["l"] });
    [client, linux, outside] = [cluster.client, cluster.host("l"), cluster.network.router];
    place = await cluster.network.addHost("z");
    illumos = await IllumosHost.start({ brands: [], on: place });
    await illumos.sh(
      `${[...built("cli"), "brand", "install"].join(" ")}; route -n add -net 10.99.0.0/24 ${outside.address}`,
    );
    before = network();
    await startAgent();
    const hostPorts = ["TCP", "UDP"].map((protocol) => ({ containerPort: 8080, hostPort: 7000, protocol }));
    await Promise.all([startPod("z", hostPorts), startPod("l")]);
    gateway = ip.z.replace(/\d+$/, "1");
    web = await createService("web", { type: "NodePort" });
    await until(async () =>
      expect(answerers(await fromZone(`udp://${web.clusterIP}:80`, MANY))).toEqual(["l", "z"]),
    );
  }, 180_000);
  afterAll(async () => {
    await agent?.stop("SIGKILL");
    await illumos?.stop().finally(() => cluster.stop());
  }, 60_000);

  test("pods of the two systems see each other's addresses, and the outside sees the node's", async () => {
    expect(await fromZone(`http://${ip.l}:8080`)).toEqual([`l ${ip.z}`]);
    expect(await askFromPod(linux, ip.l, `http://${ip.z}:8080`)).toEqual([`z ${ip.l}`]);
    outside.spawn(appCommand("serve", {}));
    await until(async () =>
      expect((await fromZone(`http://${outside.address}:8080`))[0]).toContain(` ${place.address}`),
    );
  });

  test.each(["http://web", "udp://web.default.svc:80"])(
    "a zone reaches %s, and backends see the node",
    async (url) => {
      expect(distinct(await fromZone(url, MANY))).toEqual([`l ${place.address}`, `z ${gateway}`]);
    },
  );

  test("a zone reaches the API with its token", async () => {
    const script = `const read = (name) => fs.readFileSync("/var/run/secrets/kubernetes.io/serviceaccount/" + name);
      const options = { ca: read("ca.crt"), headers: { authorization: "Bearer " + read("token") } };
      https.get("https://kubernetes.default.svc/api", options, (answer) => answer.pipe(process.stdout))`;
    expect(await cluster.kubectl(["exec", "z", "--", "/opt/node", "-e", script])).toContain("APIVersions");
  });

  test.each([
    ["http", 0],
    ["udp", 1],
  ])("node ports and host ports answer over %s", async (scheme, index) => {
    const at = (host, port) => `${scheme}://${host.address}:${port}`;
    for (const host of [place, linux])
      expect(answerers(await ask(outside, at(host, web.ports[index].nodePort), MANY))).toEqual(["l", "z"]);
    expect(await ask(outside, at(place, 7000))).toEqual([`z ${gateway}`]);
  });

  test("a LoadBalancer and an external IP answer, and no neighbour's address is taken", async () => {
    const externalIPs = ["198.51.100.7", outside.address];
    await createService("outer", { type: "LoadBalancer", externalTrafficPolicy: "Local", externalIPs });
    await outside.ip(`route add 198.51.100.7 via ${place.address}`);
    for (const address of [place.address, "198.51.100.7"])
      await until(async () =>
        expect(answerers(await ask(outside, `http://${address}`, MANY))).toEqual(["z"]),
      );
    await untilEvent(
      "outer",
      /NotRouted: The node z can't serve tcp\/192.0.2.254\/80: .* may be a neighbour's/,
    );
    expect(things(/^address .* 192\.0\.2\./)).toEqual([`address e1000g0/v4 ${place.address}/24`]);
    await client.delete(Services, ref("outer"));
    await until(() => expect(things(/^address .*198\.51/)).toEqual([]));
  });

  test("a port that a program has gives an Event, and is served once it is free", async () => {
    const hold = `net.createServer().listen(30999, "${place.address}", () => console.log("held"))`;
    const holder = place.spawn([process.execPath, "-e", hold]);
    await holder.printed(/held/);
    await createService("clash", { type: "NodePort", ports: [{ ...PORTS[0], nodePort: 30_999 }] });
    await untilEvent("clash", /PortInUse: The node z can't serve tcp\/node\/30999: .* the port is in use/);
    expect(answerers(await fromZone("http://clash", MANY))).toEqual(["l", "z"]);
    await holder.stop();
    await until(async () =>
      expect((await ask(outside, `http://${place.address}:30999`))[0]).toMatch(/^[lz] /),
    );
  }, 60_000);

  test("a restarted agent mends what was undone, and drops what is out of date", async () => {
    const { clusterIP } = (await client.get(Services, ref("clash"))).spec;
    const wanted = network().filter((thing) => !thing.endsWith(` ${clusterIP}/32`));
    await agent.stop("SIGKILL");
    await client.delete(Services, ref("clash"));
    await illumos.sh(`ipnat -C; route -n delete -net ${ip.l.replace(/\d+$/, "0/24")} ${linux.address}`);
    await startAgent();
    await until(() => expect(network()).toEqual(wanted));
    expect(answerers(await fromZone("http://web", MANY))).toEqual(["l", "z"]);
  }, 60_000);

  test("a node's route goes with it, and down leaves only what others made", async () => {
    const status = { addresses: [{ type: "InternalIP", address: outside.address }] };
    for (const [name, podCIDR] of [
      ["by-hand", "10.99.0.0/24"],
      ["brief", "10.99.1.0/24"],
    ])
      await client.create(Nodes, { metadata: { name }, spec: { podCIDR }, status });
    await until(() => expect(things(/^route 10\.99/)).toHaveLength(2));
    await client.delete(Nodes, { name: "brief" });
    await until(() => expect(things(/^route 10\.99/)).toHaveLength(1));
    await agent.stop();
    expect(await cluster.spawn(reddwarf("down", "--data-dir", DATA)).finished).toMatchObject({ code: 0 });
    expect(network()).toEqual(before);
  }, 60_000);
});
