// Three nodes, each in a network namespace. The pods a1, a2 and b1 are named for their nodes, and c has none.
import { existsSync } from "node:fs";
import {
  Deployments,
  EndpointSlices,
  EndpointsResource,
  Events,
  isPodReady,
  Nodes,
  Pods,
  Services,
} from "@reddwarf/core";
import { built, describeWith, HOSTS_NEED, TestHosts, until } from "@reddwarf/testing";
import { answerers, appCommand, appSpec, ask, askFromPod, distinct } from "./app";

const BRIDGE_NETFILTER = "/proc/sys/net/bridge/bridge-nf-call-iptables";
const PORTS = [
  { name: "web", port: 80, targetPort: "web" },
  { name: "datagrams", port: 80, targetPort: "datagrams", protocol: "UDP" },
];
const MANY = { times: 60 };
const UNANSWERED = { timeoutMs: 200 };

let cluster, client, a, b, c, outside, web;
const ip = {};

const ref = (name) => ({ namespace: "default", name });
const fromPod = (name, url, options) => askFromPod(cluster.host(name[0]), ip[name], url, options);
const eventsOf = async (name) =>
  (await client.list(Events, { fieldSelector: `involvedObject.name=${name}` })).items.map(
    ({ reason, message }) => `${reason}: ${message}`,
  );
const untilEvent = (name, text) => until(async () => expect(await eventsOf(name)).toContain(text));
const routesOf = (host) => host.run(["ip", "route"]);

async function startPod(name, ports) {
  const metadata = { ...ref(name), labels: { app: "fixed", name } };
  await client.create(Pods, {
    metadata,
    spec: appSpec({ nodeName: name[0], tolerations: [{ operator: "Exists" }] }, ports),
  });
  await until(async () => isPodReady(await client.get(Pods, ref(name))));
  ip[name] = (await client.get(Pods, ref(name))).status.podIP;
}

/** Resolves when every node has a backend for it, if it selects any. */
async function createService(name, spec, metadata = {}) {
  const service = await client.create(Services, {
    metadata: { ...ref(name), ...metadata },
    spec: { selector: { app: "fixed" }, ports: PORTS, ...spec },
  });
  const { clusterIP, ports } = service.spec;
  const isServed = async (host) =>
    /dnat/.test(await host.run(["nft", "list", "chain", await tableOf(host), `udp/${clusterIP}/80`]));
  const hosts = service.spec.selector ? [a, b, c] : [];
  await Promise.all(hosts.map((host) => until(() => isServed(host))));
  const at = (scheme, index) => (host) => `${scheme}://${host.address}:${ports[index].nodePort}`;
  return {
    http: `http://${clusterIP}`,
    udp: `udp://${clusterIP}:80`,
    httpAt: at("http", 0),
    udpAt: at("udp", 1),
  };
}

async function tableOf(host) {
  return /reddwarf-\w+/.exec(await host.run(["nft", "list", "tables"]))[0];
}

/** For a Service without a selector. */
async function setBackends(name, conditionsByPod) {
  const slice = {
    metadata: { ...ref(name), labels: { "kubernetes.io/service-name": name } },
    addressType: "IPv4",
    ports: PORTS.map(({ name, protocol }) => ({ name, protocol, port: 8080 })),
    endpoints: Object.entries(conditionsByPod).map(([pod, conditions]) => ({
      addresses: [ip[pod]],
      conditions,
    })),
  };
  if (await client.find(EndpointSlices, ref(name))) await client.patch(EndpointSlices, ref(name), slice);
  else await client.create(EndpointSlices, slice);
}

const untilAnswered = (host, url, names, options = MANY) =>
  until(async () => expect(answerers(await ask(host, url, { timeoutMs: 1000, ...options }))).toEqual(names));

describeWith([...HOSTS_NEED, "conntrack"], "three hosts", () => {
  beforeAll(async () => {
    cluster = await TestHosts.start({ flags: ["--node-monitor-grace-period", "5s"] });
    [a, b, c] = ["a", "b", "c"].map((name) => cluster.host(name));
    ({ client } = cluster);
    outside = cluster.network.router;
    const hostPorts = [
      { containerPort: 8080, hostPort: 81 },
      { containerPort: 8080, hostPort: 81, protocol: "UDP" },
      { containerPort: 8080, hostPort: 82, hostIP: "192.0.2.200" },
      { containerPort: 8080, hostPort: 83, hostIP: "127.0.0.1" },
    ];
    await Promise.all([startPod("a1", hostPorts), startPod("a2"), startPod("b1")]);
    web = await createService("web", { type: "NodePort", externalIPs: ["192.0.2.201"] });
    await untilAnswered(c, web.http, ["a1", "a2", "b1"]);
  });
  afterAll(() => cluster?.stop());

  test("pods on different nodes see each other's own addresses", async () => {
    expect(await fromPod("a1", `http://${ip.b1}:8080`)).toEqual([`b1 ${ip.a1}`]);
    expect(await fromPod("b1", `udp://${ip.a2}:8080`)).toEqual([`a2 ${ip.b1}`]);
    expect(await ask(c, `http://${ip.a1}:8080`)).toEqual([`a1 ${c.address}`]);
  });

  test.each(existsSync(BRIDGE_NETFILTER) ? [0, 1] : [0])(
    "a pod reaches itself, its neighbour and another node through a cluster IP, with br_netfilter at %d",
    async (setting) => {
      if (existsSync(BRIDGE_NETFILTER)) await a.run(["tee", BRIDGE_NETFILTER], { stdin: `${setting}\n` });
      const gateway = ip.a1.replace(/\d+$/, "1");
      for (const url of [web.http, web.udp]) {
        expect(distinct(await fromPod("a1", url, MANY))).toEqual([
          `a1 ${gateway}`,
          `a2 ${setting ? ip.a1 : gateway}`,
          `b1 ${ip.a1}`,
        ]);
      }
    },
  );

  test("node ports and external IPs lead from anywhere to every backend", async () => {
    await outside.ip(`route add 192.0.2.201 via ${c.address}`);
    const answers = await Promise.all([
      ask(outside, web.httpAt(a), MANY),
      ask(outside, web.udpAt(c), MANY),
      ask(outside, "http://192.0.2.201", MANY),
      ask(a, web.httpAt(a), MANY),
      fromPod("a1", web.httpAt(b), MANY),
    ]);
    for (const each of answers) expect(answerers(each)).toEqual(["a1", "a2", "b1"]);
    expect(await ask(a, web.httpAt({ address: "127.0.0.1" }))).toEqual(["ECONNREFUSED"]);
  });

  test("the policy Local keeps to the node's own pods, which see who calls", async () => {
    const local = await createService("local", { type: "NodePort", externalTrafficPolicy: "Local" });
    await untilAnswered(c, local.httpAt(c), ["a1", "a2", "b1"]);
    expect(distinct(await ask(outside, local.httpAt(b), MANY))).toEqual([`b1 ${outside.address}`]);
    expect(await ask(outside, local.httpAt(c))).toEqual(["ECONNREFUSED"]);
    await client.patch(Services, ref("local"), { spec: { internalTrafficPolicy: "Local" } });
    await untilAnswered(a, local.http, ["a1", "a2"]);
    await untilAnswered(c, local.http, ["ECONNREFUSED"], {});
  });

  test("a LoadBalancer answers on the nodes' addresses, to its source ranges alone", async () => {
    const loadBalancerSourceRanges = [`${outside.address}/32`, "192.0.2.252/30", "2001:db8::/32"];
    await createService("balanced", { type: "LoadBalancer", loadBalancerSourceRanges });
    await untilAnswered(outside, `http://${c.address}`, ["a1", "a2", "b1"]);
    expect(await ask(cluster.control, `http://${c.address}`, UNANSWERED)).toEqual(["ABORT_ERR"]);
    await client.delete(Services, ref("balanced"));
    await untilAnswered(outside, `http://${c.address}`, ["ECONNREFUSED"], {});
  });

  test("a client keeps its backend until the affinity times out", async () => {
    const sticky = await createService("sticky", { sessionAffinity: "ClientIP" });
    expect(answerers(await fromPod("b1", sticky.http, MANY))).toEqual([expect.stringMatching(/^[ab]\d$/)]);
    const sessionAffinityConfig = { clientIP: { timeoutSeconds: 1 } };
    await client.patch(Services, ref("sticky"), { spec: { sessionAffinityConfig } });
    const table = async () => b.run(["nft", "list", "table", await tableOf(b)]);
    await until(async () => (await table()).includes("timeout 1s"));
    await until(async () => {
      await fromPod("b1", sticky.http);
      expect(await table()).toContain(`${ip.b1} expires`);
    });
    await until(async () => !(await table()).includes(`${ip.b1} expires`));
  });

  test("without backends callers are refused, terminating ones are a last resort, and UDP flows follow", async () => {
    const manual = await createService("manual", { selector: undefined, type: "NodePort" });
    const flow = { localPort: 5000 };
    const expectFlows = async (name) => {
      await untilAnswered(a, manual.udp, [name], flow);
      await untilAnswered(outside, manual.udpAt(a), [name], flow);
    };
    await untilAnswered(a, manual.http, ["ECONNREFUSED"], {});
    expect(await fromPod("a1", manual.http)).toEqual(["ECONNREFUSED"]);
    expect(await fromPod("a1", manual.udp)).toEqual(["ECONNREFUSED"]);
    const leaving = { ready: false, serving: true, terminating: true };
    await setBackends("manual", { a2: leaving, b1: { ready: false } });
    await expectFlows("a2");
    await setBackends("manual", { a2: leaving, b1: { ready: true } });
    await expectFlows("b1");
  });

  test("host ports lead to their pod, and a second pod that wants one is refused", async () => {
    await a.ip("address add 192.0.2.200/24 dev eth0");
    for (const url of [`http://${a.address}:81`, `udp://${a.address}:81`, "http://192.0.2.200:82"])
      expect(await ask(outside, url)).toEqual([`a1 ${outside.address}`]);
    expect(await ask(outside, `http://${a.address}:82`)).toEqual(["ECONNREFUSED"]);
    expect(answerers(await ask(a, "http://127.0.0.1:83"))).toEqual(["a1"]);
    expect(answerers(await fromPod("a1", `http://${a.address}:81`))).toEqual(["a1"]);
    const spec = appSpec({ nodeName: "a" }, [{ containerPort: 9, hostPort: 82 }]);
    await client.create(Pods, { metadata: ref("rival"), spec });
    await untilEvent("rival", "NodePorts: Pod was rejected: the pod default/a1 has the host port 82/TCP");
  });

  test("an external IP takes over neither a cluster IP nor the API", async () => {
    const ports = [PORTS[0], { name: "api", port: 6443 }];
    const externalIPs = [new URL(web.http).hostname, cluster.control.address];
    await client.create(Services, { metadata: ref("greedy"), spec: { ports, externalIPs } });
    await untilEvent(
      "greedy",
      `PortInUse: Service default/web has ${externalIPs[0]} 80/TCP, so this is not served there`,
    );
    await untilEvent(
      "greedy",
      `PortInUse: The API server has ${externalIPs[1]} 6443/TCP, so this is not served there`,
    );
    await untilAnswered(a, web.http, ["a1", "a2", "b1"]);
    await client.delete(Services, ref("greedy"));
  });

  test("a pod reaches the API under its own name, through whichever servers live", async () => {
    const servers = async () =>
      (await client.get(EndpointsResource, ref("kubernetes"))).subsets.map(({ ports }) => ports[0].port);
    const askTheApi = async () => distinct(await ask(a, `http://${ip.a1}:8080/api`, { times: 8 }));
    const refusal = [expect.stringContaining("system:serviceaccount:default:default")];
    const dataDir = cluster.dataDir("control");
    const second = cluster.control.spawn([
      ...[...built("cli"), "apiserver", "--data-dir", dataDir, "--redis-url", `unix://${dataDir}/redis.sock`],
      ...["--bind", cluster.control.address, "--port", "6444"],
    ]);
    await second.printed(/serving the API/);
    await until(async () => expect(await servers()).toEqual([6443, 6444]));
    expect(await askTheApi()).toEqual(refusal);
    second.child.kill("SIGSTOP");
    await until(async () => expect(await servers()).toEqual([6443]));
    await second.stop("SIGKILL");
    await until(async () => expect(await askTheApi()).toEqual(refusal));
    expect(await client.find(EndpointSlices, ref("kubernetes-2"))).toBeUndefined();
  });

  test("routes follow the Nodes, and a node that is on no shared link is reported", async () => {
    async function addNode(name, address, podCIDR) {
      const status = { addresses: [{ type: "InternalIP", address }] };
      await client.create(Nodes, { metadata: { name }, spec: { podCIDR, unschedulable: true }, status });
    }
    await addNode("near", "192.0.2.100", "10.88.100.0/24");
    await addNode("far", "198.51.100.1", "10.88.101.0/24");
    await untilEvent(
      "a",
      "NoRouteToPods: No route to the pods of the node far: " +
        "its address 198.51.100.1 is on no link of this host, so a router must carry 10.88.101.0/24",
    );
    expect(await routesOf(a)).toContain("10.88.100.0/24 via 192.0.2.100");
    for (const name of ["near", "far"]) await client.delete(Nodes, { name });
    await until(async () => expect(await routesOf(a)).not.toContain("10.88.10"));
  });

  test("rules outlast their agent, and return at its start and after a firewall's reload", async () => {
    await b.run(["nft", "flush", "ruleset"]);
    await cluster.agents.get("a").stop("SIGKILL");
    expect(answerers(await fromPod("a1", web.http, MANY))).toEqual(["a1", "a2", "b1"]);
    await a.run(["nft", "flush", "ruleset"]);
    await a.ip("route flush proto 82");
    await cluster.startAgent("a");
    for (const host of [a, b]) await untilAnswered(outside, web.httpAt(host), ["a1", "a2", "b1"]);
    expect(answerers(await ask(outside, `http://${a.address}:81`))).toEqual(["a1"]);
  });

  test("a second agent on a host serves its own pods, and takes away only what it made", async () => {
    await c.ip(`route add 10.77.0.0/24 via ${a.address}`);
    const state = async () => (await routesOf(c)) + (await c.run(["nft", "list", "tables"]));
    const before = await state();
    await cluster.addNode("d", c);
    await client.create(Pods, { metadata: ref("d1"), spec: appSpec({ nodeName: "d" }) });
    await until(async () => isPodReady(await client.get(Pods, ref("d1"))));
    ip.d1 = (await client.get(Pods, ref("d1"))).status.podIP;
    expect(distinct(await fromPod("d1", web.http, MANY))).toEqual(
      ["a1", "a2", "b1"].map((name) => `${name} ${ip.d1}`),
    );
    await cluster.takeDown("d");
    expect(await state()).toBe(before);
    await client.delete(Nodes, { name: "d" });
  });

  describe("a Deployment behind a Service", () => {
    let shop;
    const kubectl = (...args) => cluster.kubectl(args);
    const readyPods = async () =>
      (await client.list(Pods, { labelSelector: "app=shop" })).items.filter(
        (pod) => isPodReady(pod) && !pod.metadata.deletionTimestamp,
      );
    const untilSettled = (isRight) =>
      until(async () => {
        const { items } = await client.list(Pods, { labelSelector: "app=shop" });
        return items.length === 3 && (await readyPods()).length === 3 && items.every(isRight);
      });

    /**
     * Resolves with who answered, and with the codes of the failures. The requests overlap, so a pod that is stopped
     * while it still gets some is sure to lose one.
     */
    async function underLoad(work) {
      const loads = [
        outside.spawn(appCommand("load", { url: `${shop.httpAt(a)}/slow` })),
        b.spawn(appCommand("load", { url: `${shop.http}/slow` })),
      ];
      await Promise.all(loads.map((load) => load.printed(/asking/)));
      await work();
      const results = await Promise.all(loads.map((load) => load.stop()));
      return distinct(results.flatMap(({ stdout }) => Object.keys(JSON.parse(stdout))));
    }

    beforeAll(async () => {
      const labels = { app: "shop" };
      const template = { metadata: { labels }, spec: appSpec() };
      await client.create(Deployments, {
        metadata: ref("shop"),
        spec: {
          replicas: 3,
          selector: { matchLabels: labels },
          template,
          strategy: { rollingUpdate: { maxSurge: 2 } },
        },
      });
      await untilSettled(() => true);
      shop = await createService("shop", { type: "NodePort", selector: labels });
    });

    test("loses no request in a rolling update", async () => {
      const seen = await underLoad(async () => {
        await kubectl("rollout", "restart", "deployment/shop");
        await untilSettled(({ metadata }) => metadata.annotations?.["kubectl.kubernetes.io/restartedAt"]);
      });
      expect(seen).toEqual(Array(6).fill(expect.stringMatching(/^shop-/)));
    });

    test("loses no request in a drain", async () => {
      const nodes = (await readyPods()).map(({ spec }) => spec.nodeName);
      // Were all three on it, a drain without a PodDisruptionBudget would rightly leave none.
      const node = nodes.find((name) => nodes.some((other) => other !== name));
      const seen = await underLoad(async () => {
        await kubectl("drain", node, "--pod-selector", "app=shop");
        await untilSettled(({ spec }) => spec.nodeName !== node);
      });
      expect(seen.length).toBeGreaterThan(3);
      expect(seen.filter((name) => !name.startsWith("shop-"))).toEqual([]);
      await kubectl("uncordon", node);
    });

    test("comes back elsewhere when a host is cut off", async () => {
      const lost = (await readyPods())[0].spec.nodeName;
      await cluster.cutOff(lost);
      const names = await until(async () => {
        const pods = (await readyPods()).filter(({ spec }) => spec.nodeName !== lost);
        return pods.length === 3 && pods.map(({ metadata }) => metadata.name).sort();
      });
      await untilAnswered(outside, shop.httpAt(lost === "a" ? b : a), names);
      await cluster.reconnect(lost);
      await untilAnswered(outside, shop.httpAt(cluster.host(lost)), names);
    });
  });
});
