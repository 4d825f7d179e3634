// The agent's host is a network namespace, and forwards only to a server that the test starts there.
import { Events, isPodReady, Pods, Services } from "@reddwarf/core";
import { describeWith, HOSTS_NEED, TestHosts, until } from "@reddwarf/testing";
import { IDLE, shell } from "../test-node";

const FLAGS = ["--pod-network", "bridge", "--cluster-domain", "k.test", "--dns-upstream", "127.0.0.1:5353"];
/** Knows outside.example, and denies all else. */
const UPSTREAM = `const packet = require(${JSON.stringify(require.resolve("dns-packet"))});
  const socket = require("dgram").createSocket("udp4", (bytes, from) => {
    const { id, questions, questions: [{ name, type }] } = packet.decode(bytes);
    const isKnown = name === "outside.example";
    const answers = isKnown && type === "A" ? [{ name, type, data: "192.0.2.80" }] : [];
    socket.send(packet.encode({ type: "response", id, flags: isKnown ? 128 : 131, questions, answers }), from.port, from.address);
  }).bind(5353, "127.0.0.1", () => console.log("listening"))`;
const SQUATTER = `require("dgram").createSocket("udp4").bind(53, () => console.log("listening"))`;
const RESOLVE = `const resolver = new (require("dns").Resolver)({ timeout: 300, tries: 1 });
  resolver.setServers([process.argv[1]]);
  resolver.resolve4("kubernetes.default.svc.k.test", (error, found) => console.log(error?.code ?? found[0]))`;

describeWith([...HOSTS_NEED, "/usr/bin/busybox"], "cluster DNS under runc", () => {
  let cluster, db, web, gateway;
  const ref = (name) => ({ namespace: "default", name });
  const inPod = (name, script) => cluster.kubectl(["exec", name, "--", "sh", "-c", script]);
  const addService = (name, spec) => cluster.client.create(Services, { metadata: ref(name), spec });
  async function run(name, spec = {}) {
    const metadata = { ...ref(name), labels: { app: name } };
    await until(() =>
      cluster.client.create(Pods, { metadata, spec: { nodeName: "a", containers: [shell(IDLE)], ...spec } }),
    );
    return until(async () => {
      const pod = await cluster.client.get(Pods, metadata);
      expect(isPodReady(pod)).toBe(true);
      return pod.status.podIP;
    });
  }
  async function spawnOnHost(script) {
    const program = cluster.host("a").spawn([process.execPath, "-e", script]);
    await program.printed(/listening/);
    return program;
  }
  const untilPrints = (pod, script, text) =>
    until(async () => expect(await inPod(pod, script)).toContain(text));

  beforeAll(async () => {
    cluster = await TestHosts.start({ nodes: ["a"], agentFlags: FLAGS });
    const ports = [{ name: "http", port: 80 }];
    [db, web] = await Promise.all([
      run("db", { hostname: "db-0", subdomain: "peers", setHostnameAsFQDN: true }),
      addService("web", { ports }).then(({ spec }) => spec.clusterIP),
      addService("peers", { clusterIP: "None", selector: { app: "db" }, ports }),
      addService("alias", { type: "ExternalName", externalName: "outside.example" }),
      spawnOnHost(UPSTREAM),
      run("on-host", { hostNetwork: true, dnsPolicy: "ClusterFirstWithHostNet" }),
    ]);
    gateway = db.replace(/\d+$/, "1");
  });
  afterAll(() => cluster?.stop());

  test("a pod's resolvers find Services, pods and outside names", async () => {
    await untilPrints("db", "getent hosts db-0.peers", db);
    const lookups = [
      ["hostname", "db-0.peers.default.svc.k.test"],
      ["cat /etc/resolv.conf", `nameserver ${gateway}\nsearch default.svc.k.test svc.k.test k.test`],
      ["getent hosts web", web],
      ["getent hosts peers.default", db],
      [`getent hosts ${web}`, "web.default.svc.k.test"],
      ["getent hosts alias", "192.0.2.80"],
      ["getent hosts outside.example", "192.0.2.80"],
      ["busybox nslookup web.default.svc.k.test", `Address: ${web}`],
      ["busybox nslookup -type=srv _http._tcp.peers.default.svc.k.test", "80 db-0.peers.default.svc.k.test"],
      ["busybox nslookup nothing.default.svc.k.test", "NXDOMAIN"],
    ];
    const output = await inPod("db", lookups.map(([command]) => `${command}; echo ===`).join("\n"));
    expect(output.split("===").slice(0, -1)).toEqual(
      lookups.map(([, text]) => expect.stringContaining(text)),
    );
    expect(await inPod("on-host", "getent hosts web")).toContain(web);
  });

  test("a host outside gets no answer, even with a route", async () => {
    const [host, { router }] = [cluster.host("a"), cluster.network];
    await router.ip(`route add ${gateway} via ${host.address}`);
    expect(await host.run([process.execPath, "-e", RESOLVE.replace("300", "5000"), gateway])).toBe(
      "10.96.0.1\n",
    );
    expect(await router.run([process.execPath, "-e", RESOLVE, gateway])).toBe("ETIMEOUT\n");
  });

  test("a restarted agent says that its port is taken, and serves again once it is free", async () => {
    await cluster.agents.get("a").stop("SIGKILL");
    const squatter = await spawnOnHost(SQUATTER);
    await (await cluster.startAgent("a")).printed(/another program has port 53 of 10\.88/);
    await until(async () => {
      const { items } = await cluster.client.list(Events, { fieldSelector: "involvedObject.name=db" });
      expect(items.map(({ reason }) => reason)).toContain("MissingClusterDNS");
    });
    await run("meanwhile");
    await squatter.stop("SIGKILL");
    await run("later");
    await untilPrints("db", "getent hosts web", web);
  });

  test("the next agent gives cluster DNS to a pod that started without, and keeps what a pod has written", async () => {
    expect(await inPod("meanwhile", "cat /etc/resolv.conf")).not.toContain("k.test");
    await inPod("later", "echo nameserver 127.0.0.9 >/etc/resolv.conf");
    await cluster.agents.get("a").stop("SIGKILL");
    await cluster.startAgent("a");
    await untilPrints("meanwhile", "grep k.test /etc/resolv.conf && getent hosts web", web);
    expect(await until(() => inPod("later", "cat /etc/resolv.conf"))).toBe("nameserver 127.0.0.9\n");
  });
});
