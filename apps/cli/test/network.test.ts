// Every bridge here is made inside a cluster's own network namespace, never in the host's.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client, loadKubeconfig } from "@reddwarf/client";
import { isPodReady, Nodes, Pods, Services } from "@reddwarf/core";
import {
  busyboxImage,
  describeWith,
  findProgram,
  freePort,
  Program,
  run,
  TestRegistry,
  until,
} from "@reddwarf/testing";
import { aHost, reddwarf } from "./fixture";
import { appCommand, appSpec } from "./services/app";

const NEEDS = ["root", "redis-server", "kubectl", "runc", "conmon", "ip", "nft", "/usr/bin/busybox"];
const OWN_NETWORK = ["--runtime", "runc", "--node-name", "a", "--own-network", "--pod-network", "bridge"];
const [ip, nft, busybox] = ["ip", "nft", "busybox"].map(findProgram);

/** Answers each connection to port 80 with the address that it came from. */
const TELL_ADDRESS = `require("net").createServer((s) => s.on("error", () => {}).end(s.remoteAddress))
  .listen(80, "0.0.0.0", () => console.log("listening"))`;
const SERVE = "trap 'exit 0' TERM; busybox httpd -f -p 80 -h /etc & wait";

let host, client, up;

async function output(command) {
  const { code, stdout, stderr } = await run(command);
  if (code !== 0) throw new Error(`${command.join(" ")} failed: ${stderr}`);
  return stdout;
}

const inside = (...command) => ["nsenter", `--net=${join(host.dataDir, "netns")}`, ...command];
const links = async () => JSON.parse(await output(inside(ip, "-json", "link"))).map(({ ifname }) => ifname);
const podLinks = async () => (await links()).filter((name) => /^rdw.*-/.test(name));
const leases = () => readdirSync(join(host.dataDir, "agent", "network", "leases"));

async function hostsNetwork() {
  const views = [
    [ip, "-brief", "address"],
    [ip, "route", "show", "table", "all"],
    [nft, "--stateless", "list", "ruleset"],
  ];
  const text = (await Promise.all(views.map(output))).join("").replace(/expires \w+/g, "");
  return text + readFileSync("/proc/sys/net/ipv4/ip_forward", "utf8");
}

async function start(...flags) {
  up = await host.up(...OWN_NETWORK, ...flags);
  client?.close();
  client = new Client(await loadKubeconfig(join(host.dataDir, "kubeconfig")));
}

const ref = (name) => ({ namespace: "default", name });
const logs = (name) => host.kubectl("logs", name);

function create(name, script, spec = {}, container = {}) {
  const containers = [
    { name: "main", image: "reddwarf.io/host", command: ["sh", "-c", script], ...container },
  ];
  const pod = {
    metadata: ref(name),
    spec: { nodeName: "a", automountServiceAccountToken: false, containers, ...spec },
  };
  return client.create(Pods, pod);
}

function untilPod(name, check) {
  return until(async () => {
    const pod = await client.find(Pods, ref(name));
    if (!check(pod)) throw new Error(`${check} is not true of ${JSON.stringify(pod?.status)}`);
    return pod;
  });
}

/** Resolves with its address, once a probe has reached it there. */
async function serve(name, spec = {}) {
  await create(name, SERVE, spec, {
    readinessProbe: { httpGet: { port: 80, path: "/hostname" }, periodSeconds: 1 },
  });
  return (await untilPod(name, isPodReady)).status.podIP;
}

async function complete(name, script, spec = {}) {
  await create(name, script, { restartPolicy: "Never", ...spec });
  await untilPod(name, ({ status }) => ["Succeeded", "Failed"].includes(status.phase));
  return logs(name);
}

const fetchName = (address) => `busybox wget -q -O - http://${address}/hostname`;

describeWith(NEEDS, "up --own-network", () => {
  let before, web;
  beforeAll(async () => {
    before = await hostsNetwork();
    host = await aHost();
    await start();
    web = await serve("web");
  });
  afterAll(async () => {
    client?.close();
    await host.remove();
  });

  test("pods have addresses, and reach each other", async () => {
    expect(web).toBe("10.88.0.2");
    expect(await complete("caller", fetchName(web))).toBe("web\n");
  });

  test("a pod's files in /etc name it, its aliases and its name servers", async () => {
    const text = await complete("named", "cat /etc/hostname /etc/hosts /etc/resolv.conf", {
      hostname: "kryten",
      hostAliases: [{ ip: web, hostnames: ["web", "www"] }],
      dnsPolicy: "None",
      dnsConfig: { nameservers: ["10.88.0.1"] },
      securityContext: { runAsUser: 1000 },
    });
    const { podIP } = (await client.find(Pods, ref("named"))).status;
    expect(text).toMatch(/^kryten\n127.0.0.1\tlocalhost\n/);
    expect(text).toContain(`${podIP}\tkryten\n${web}\tweb www\nnameserver 10.88.0.1\n`);
  });

  test("with the API on the loopback and no default route, pods reach the API and the host reaches Services", async () => {
    const metadata = { ...ref("app"), labels: { app: "app" } };
    await client.create(Pods, {
      metadata,
      spec: appSpec({ nodeName: "a" }, [{ containerPort: 8080, hostPort: 81 }]),
    });
    const ports = [{ port: 80, targetPort: 8080 }];
    const { spec } = await client.create(Services, {
      metadata,
      spec: { type: "LoadBalancer", selector: metadata.labels, ports },
    });
    const ask = (url) => output(inside(...appCommand("ask", { url })));
    for (const address of [
      spec.clusterIP,
      "127.0.0.1",
      "127.0.0.1:81",
      "10.88.0.1:81",
      `127.0.0.1:${spec.ports[0].nodePort}`,
    ])
      await until(async () => expect(await ask(`http://${address}`)).toContain("app 10.88.0.1"));
    expect(await ask(`http://${spec.clusterIP}/api`)).toContain("system:serviceaccount:default:default");
    await Promise.all([client.delete(Services, ref("app")), client.delete(Pods, ref("app"))]);
    await untilPod("app", (pod) => !pod);
    for (const address of ["127.0.0.1", "127.0.0.1:81", "10.88.0.1:81"])
      await until(async () => expect(await ask(`http://${address}`)).toContain("ECONNREFUSED"));
  });

  test("a hostNetwork pod has the cluster's namespace, and takes no address", async () => {
    const script = `${fetchName(web)}; readlink /proc/self/ns/net`;
    const namespace = await output(inside("readlink", "/proc/self/ns/net"));
    expect(await complete("hosted", script, { hostNetwork: true })).toBe(`web\n${namespace}`);
    const { podIP, hostIP } = (await client.find(Pods, ref("hosted"))).status;
    expect(podIP).toBe(hostIP);
  });

  test("the outside sees the node's address", async () => {
    const outside = new Program(["unshare", "--net", process.execPath, "--eval", TELL_ADDRESS]);
    try {
      await outside.printed(/listening/);
      const pid = String(outside.child.pid);
      const there = (...command) => ["nsenter", "--net", "--target", pid, ...command];
      await output(
        inside(ip, "link", "add", "out", "up", "type", "veth", "peer", "name", "in", "netns", pid),
      );
      await output(inside(ip, "address", "add", "192.0.2.1/24", "dev", "out"));
      await output(there(ip, "address", "add", "192.0.2.2/24", "dev", "in"));
      await output(there(ip, "link", "set", "in", "up"));
      expect(await complete("outward", "busybox nc -w 20 192.0.2.2 80")).toBe("192.0.2.1");
    } finally {
      await outside.stop();
    }
  });

  test("watches work from the host", async () => {
    const watching = new Program(host.kubectlCommand("get", "configmaps", "-w"));
    await watching.printed(/kube-root-ca/);
    await host.kubectl("create", "configmap", "seen");
    expect((await watching.printed(/seen +0/).finally(() => watching.stop()))[0]).toContain("seen");
  });

  test("upgraded connections work from the host", async () => {
    const exec = await run(host.kubectlCommand("exec", "-i", "web", "--", "sh", "-c", "cat; exit 3"), {
      stdin: "in",
    });
    expect(exec).toMatchObject({ code: 3, stdout: "in" });
  });

  describeWith(["docker-registry"], "with a registry on the host", () => {
    test("images are pulled from it, and its absence is told", async () => {
      const registry = await TestRegistry.start();
      try {
        await create(
          "pulled",
          "true",
          { restartPolicy: "Never" },
          { image: await registry.push("app:1", await busyboxImage()) },
        );
        await untilPod("pulled", ({ status }) => status.phase === "Succeeded");
      } finally {
        await registry.stop();
      }
      await create("unpulled", "true", {}, { image: `${registry.host}/other:1` });
      await untilPod("unpulled", ({ status }) =>
        /ECONNREFUSED/.test(status.containerStatuses?.[0].state.waiting?.message),
      );
      await host.kubectl("delete", "pod", "unpulled");
    });
  });

  test("a second agent on the host has a bridge of its own, and its pods reach the first's", async () => {
    const dataDir = join(host.dataDir, "b");
    const flags = [
      "--kubeconfig",
      join(host.dataDir, "agent.kubeconfig"),
      "--node-name",
      "b",
      "--runtime",
      "runc",
    ];
    const agent = new Program(
      inside(...reddwarf("agent", "--data-dir", dataDir, ...flags, "--pod-network", "bridge")),
    );
    try {
      await agent.printed(/the node is ready/);
      expect(await complete("far", fetchName(web), { nodeName: "b" })).toBe("web\n");
      expect((await client.find(Pods, ref("far"))).status.podIP).toBe("10.88.1.2");
    } finally {
      await agent.stop();
      await output(inside(...reddwarf("down", "--data-dir", dataDir)));
    }
    expect((await links()).filter((name) => /^rdw\w+$/.test(name))).toHaveLength(1);
    expect((await output(inside(nft, "list", "tables"))).match(/reddwarf/g)).toHaveLength(1);
  });

  test("a second cluster on the host is refused the same range, and then takes another", async () => {
    const second = await aHost();
    const command = (...flags) =>
      inside(...second.upCommand("--runtime", "runc", "--pod-network", "bridge", ...flags));
    try {
      expect(await run(command())).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/^reddwarf: .*10.88.0.0\/24 overlaps .*another cluster.*--pod-cidr\n$/),
      });
      await new Program(command("--pod-cidr", "10.89.0.0/16")).printed(/Ctrl-C/);
      expect(await output(inside(ip, "route"))).toContain("10.89.0.0/24");
      await output(inside(...reddwarf("down", "--data-dir", second.dataDir)));
      expect(await output(inside(ip, "route"))).not.toContain("10.89.0.0/24");
    } finally {
      await second.remove();
    }
  });

  test("pods keep their addresses while up is stopped, and after it", async () => {
    expect(await up.stop("SIGINT")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/pods keep running/),
    });
    expect(await output(inside(busybox, "wget", "-q", "-O", "-", `http://${web}/hostname`))).toBe("web\n");
    expect(await run(host.upCommand("--runtime", "runc", "--node-name", "a"))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^reddwarf: .*another network namespace.*\n$/),
    });
    const healthPort = await freePort();
    await start("--health-port", String(healthPort));
    await until(async () => (await fetch(`http://127.0.0.1:${healthPort}/readyz`)).ok);
    expect(await complete("again", fetchName(web))).toBe("web\n");
    expect((await client.find(Pods, ref("web"))).status).toMatchObject({
      podIP: web,
      containerStatuses: [{ restartCount: 0 }],
    });
  });

  test("another --pod-cidr moves the pods, and the node keeps its labels", async () => {
    await client.patch(Nodes, { name: "a" }, { metadata: { labels: { deck: "16" } } });
    await up.stop();
    await start("--pod-cidr", "10.77.0.0/29");
    const moved = await untilPod("web", (pod) => isPodReady(pod) && pod.status.podIP?.startsWith("10.77.0."));
    web = moved.status.podIP;
    expect(await complete("moved", fetchName(web))).toBe("web\n");
    expect(await output(inside(ip, "route"))).not.toContain("10.88.");
    expect((await client.find(Nodes, { name: "a" })).metadata.labels.deck).toBe("16");
  });

  test("short pods share a small range through kill -9, and no address or link is shared or lost", async () => {
    const names = Array.from({ length: 24 }, (_, index) => `job-${index}`);
    // If two had one address, one of them would find the other's name there.
    const script = `busybox httpd -p 80 -h /etc; ${fetchName(web)} &&
      test "$(${fetchName("$(busybox hostname -i)")})" = "$HOSTNAME"`;
    await Promise.all(names.map((name) => create(name, script, { restartPolicy: "Never" })));
    const jobs = async () =>
      (await client.list(Pods)).items.filter(({ metadata }) => names.includes(metadata.name));
    for (const count of [1, 8, 14]) {
      await until(async () => (await jobs()).filter(({ status }) => status.podIP).length >= count);
      expect((await up.stop("SIGKILL")).code).toBeNull();
      await start();
    }
    await until(async () =>
      expect((await jobs()).map(({ status }) => status.phase)).toEqual(names.map(() => "Succeeded")),
    );
    expect([leases().length, (await podLinks()).length]).toEqual([1, 1]);
  });

  test("a pod that finds the range full says so, and gets the next address that is free", async () => {
    await Promise.all(["w1", "w2", "w3", "w4"].map((name) => serve(name)));
    await create("late", SERVE);
    await until(async () =>
      expect(await host.kubectl("describe", "pod", "late")).toMatch(/No address is free .* 10.77.0.0\/29/),
    );
    const { podIP } = (await client.find(Pods, ref("w2"))).status;
    await client.delete(Pods, ref("w2"));
    await untilPod("late", isPodReady);
    await until(async () =>
      expect(await output(inside(busybox, "wget", "-q", "-O", "-", `http://${podIP}/hostname`))).toBe(
        "late\n",
      ),
    );
  });

  test("the host's links, routes, firewall and forwarding never change, and down leaves no namespace", async () => {
    expect(await hostsNetwork()).toBe(before);
    expect([(await host.down()).code, (await up.finished).code]).toEqual([0, 0]);
    expect([existsSync(join(host.dataDir, "netns")), leases()]).toEqual([false, []]);
    expect(readFileSync("/proc/self/mounts", "utf8")).not.toContain(host.dataDir);
    expect(await hostsNetwork()).toBe(before);
  });

  test.each([
    [["--bind", "0.0.0.0"], /--bind can't be 0.0.0.0/],
    [["--redis-url", "redis://127.0.0.1:1"], /can't reach a Redis by TCP/],
    [["--pod-cidr", "10.96.0.0/12"], /overlaps --service-cidr/],
    [["--supported-brands", "bhyve"], /can't run the brand bhyve/],
  ])("refuses %j", async (flags, message) => {
    expect(await run(host.upCommand(...OWN_NETWORK, ...flags))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(message),
    });
  });
});
