// Two hosts, each in a network namespace, whose addresses change under them.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, loadKubeconfig } from "@reddwarf/client";
import { EndpointsResource, isPodReady, Nodes, PersistentVolumeClaims, Pods, Secrets } from "@reddwarf/core";
import { built, describeWith, HOSTS_NEED, scratchDirectory, TestNetwork, until } from "@reddwarf/testing";

const ISOLATED = ["--runtime", "runc", "--pod-network", "bridge"];
let directory, network, a, b, client, agent;

const dataOf = (host) => join(directory, host.name);
const command = (host, ...args) => [...built("cli"), ...args, "--data-dir", dataOf(host)];
const ref = (name) => ({ namespace: "default", name });
const addressOf = async (name) => (await client.get(Nodes, { name })).status.addresses[0].address;
const routes = (host) => host.run(["ip", "route"]);
const logsAt = (address) =>
  network.router.run([
    "kubectl",
    ...["--kubeconfig", join(dataOf(a), "kubeconfig"), "--cache-dir", join(directory, "cache")],
    ...["--server", `https://${address}:6443`, "logs", "writer"],
  ]);

function move(host, address) {
  const gateway = network.router.address;
  return host.ip(
    "address flush dev eth0",
    `address add ${address}/24 dev eth0`,
    `route add default via ${gateway}`,
  );
}

async function up(...flags) {
  await a.spawn(command(a, "up", "--node-name", "a", ...flags)).printed(/Ctrl-C/);
  const { ca, token } = await loadKubeconfig(join(dataOf(a), "kubeconfig"));
  client?.close();
  client = new Client({ server: `https://127.0.0.1:${await a.expose(6443)}`, ca, token });
}

describeWith(HOSTS_NEED, "hosts", () => {
  beforeAll(async () => {
    directory = scratchDirectory();
    network = await TestNetwork.start();
    [a, b] = [await network.addHost("a"), await network.addHost("b")];
    await up("--bind", "0.0.0.0", ...ISOLATED);
    const [, ...printed] = (await a.run(command(a, "token", "create"))).trim().split(" ");
    await b.run(command(b, ...printed, "--node-name", "b"));
    agent = b.spawn(command(b, "agent", ...ISOLATED));

    const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } };
    await client.create(PersistentVolumeClaims, { metadata: ref("data"), spec: claim });
    const script = "echo once >>/data/starts; echo written; exec sleep 3600";
    const volumeMounts = [{ name: "data", mountPath: "/data" }];
    const spec = {
      nodeSelector: { "kubernetes.io/hostname": "b" },
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
      containers: [{ name: "main", image: "reddwarf.io/host", command: ["sh", "-c", script], volumeMounts }],
    };
    await until(() => client.create(Pods, { metadata: ref("writer"), spec }));
    await until(async () => isPodReady(await client.get(Pods, ref("writer"))));
  });

  afterAll(async () => {
    client?.close();
    await agent?.stop("SIGKILL");
    await Promise.all([a, b].map((host) => host.run(command(host, "reset", "--yes")))).finally(() =>
      network.stop(),
    );
    rmSync(directory, { recursive: true });
  });

  test("a node's new address reaches its Node, the other's routes and the API server", async () => {
    await move(b, "192.0.2.102");
    await until(async () => expect(await routes(a)).toContain("via 192.0.2.102"));
    await until(async () => expect(await routes(b)).toContain(`via ${a.address} dev eth0 proto 82`));
    await until(async () => expect(await logsAt(a.address)).toBe("written\n"));
    expect((await client.get(Pods, ref("writer"))).status.hostIP).toBe("192.0.2.102");
  });

  test("the only API server's reaches its certificate, endpoints and kubeconfigs, and the node", async () => {
    await move(a, "192.0.2.101");
    await until(async () => expect(await routes(b)).toContain("via 192.0.2.101"));
    expect(await addressOf("a")).toBe("192.0.2.101");
    await until(async () => expect(await logsAt("192.0.2.101")).toBe("written\n"));
    expect((await loadKubeconfig(join(dataOf(a), "kubeconfig"))).otherServers[0]).toBe(
      "https://192.0.2.101:6443",
    );
    await until(async () =>
      expect((await client.get(EndpointsResource, ref("kubernetes"))).subsets[0].addresses).toEqual([
        { ip: "192.0.2.101" },
      ]),
    );
  });

  test("reset removes a node's pods and network, and keeps what is in volumes and mounts", async () => {
    const foreign = join(directory, "foreign");
    const mountPoint = join(dataOf(b), "agent", "runc-volumes", "stray");
    for (const path of [foreign, mountPoint]) mkdirSync(path);
    writeFileSync(join(foreign, "file"), "kept");
    await b.run(["mount", "--bind", foreign, mountPoint]);
    await agent.stop();

    await b.run(command(b, "reset", "--yes"));
    expect(await b.run(["ip", "link"])).not.toContain("rdw");
    expect(await routes(b)).not.toContain("proto 82");
    expect(await b.run(["nft", "list", "tables"])).toBe("");
    expect(readFileSync("/proc/self/mounts", "utf8")).not.toContain(dataOf(b));
    expect(readFileSync(join(foreign, "file"), "utf8")).toBe("kept");
    const left = readdirSync(dataOf(b), { recursive: true }).map((path) => path.replace(/pvc-[\w-]+/, "V"));
    const volumes = "agent/persistent-volumes";
    expect(left.sort()).toEqual([
      "agent",
      "agent/format",
      volumes,
      `${volumes}/V`,
      `${volumes}/V.json`,
      `${volumes}/V/starts`,
    ]);
    const [volume] = readdirSync(join(dataOf(b), volumes));
    expect(readFileSync(join(dataOf(b), volumes, volume, "starts"), "utf8")).toBe("once\n");
  });

  test("reset ends the credentials, and keeps a private Redis' objects unless told", async () => {
    await client.create(Secrets, { metadata: ref("kept"), stringData: { k: "v" } });
    await a.run(command(a, "reset", "--yes"));
    expect(readdirSync(dataOf(a)).sort()).toEqual(["pki", "redis"]);
    expect(existsSync(join(dataOf(a), "pki", "ca.pem"))).toBe(false);
    await up("--no-agent");
    expect((await client.get(Secrets, ref("kept"))).data).toEqual({ k: "dg==" });
    await a.run(command(a, "reset", "--yes", "--remove-store"));
    expect(readdirSync(dataOf(a))).toEqual([]);
  });
});
