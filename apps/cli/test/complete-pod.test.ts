// One pod with everything in it, on a whole cluster, through kubectl alone.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { busyboxImage, describeWith, freePort, Program, run, TestRegistry, until } from "@reddwarf/testing";
import { aHost } from "./fixture";

const NEEDS = [
  "root",
  "redis-server",
  "kubectl",
  "runc",
  "conmon",
  "ip",
  "nft",
  "busybox",
  "docker-registry",
];
const patiently = { periodSeconds: 1, timeoutSeconds: 20, failureThreshold: 60 };

let host, registry, image;

function completePod() {
  const container = (name, script, fields = {}) => ({
    name,
    image,
    args: [script],
    securityContext: { runAsNonRoot: true, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    volumeMounts: [
      { name: "site", mountPath: "/site" },
      { name: "secret", mountPath: "/secret" },
    ],
    ...fields,
  });
  return {
    imagePullSecrets: [{ name: "login" }],
    securityContext: { fsGroup: 3000 },
    volumes: [
      { name: "site", emptyDir: { medium: "Memory", sizeLimit: "1Mi" } },
      { name: "secret", secret: { secretName: "secret", defaultMode: 0o400 } },
    ],
    initContainers: [
      container("init", "echo $GREETING $(cat /secret/name) >index.html", {
        envFrom: [{ configMapRef: { name: "settings" } }],
      }),
      container("sidecar", "exec httpd -f -p 80", {
        restartPolicy: "Always",
        ports: [{ name: "web", containerPort: 80 }],
        startupProbe: { tcpSocket: { port: "web" }, ...patiently },
        readinessProbe: { httpGet: { port: "web" }, ...patiently },
      }),
    ],
    containers: [
      container("main", 'wget -qO- 127.0.0.1; read -r line; echo "got $line"; exec cat', {
        stdin: true,
        livenessProbe: { exec: { command: ["test", "-r", "index.html"] }, ...patiently, periodSeconds: 10 },
      }),
    ],
  };
}

async function create(kind, object) {
  const stdin = JSON.stringify({ apiVersion: "v1", kind, ...object });
  const created = await run(host.kubectlCommand("create", "-f", "-"), { stdin });
  expect(created).toMatchObject({ code: 0, stderr: "" });
}

const shows = (pattern, ...args) => until(async () => expect(await host.kubectl(...args)).toMatch(pattern));

describeWith(NEEDS, "a complete pod from a registry with a login", () => {
  beforeAll(async () => {
    [host, registry] = await Promise.all([aHost(), TestRegistry.start({ login: true })]);
    const config = { Entrypoint: ["sh", "-c"], User: "nobody", WorkingDir: "/site" };
    image = await registry.push("app:1", await busyboxImage({ config }));
    await host.up("--runtime", "runc", "--node-name", "a", "--own-network", "--pod-network", "bridge");
    await create("Secret", registry.pullSecret("login"));
    await create("Secret", { metadata: { name: "secret" }, stringData: { name: "Lister" } });
    await create("ConfigMap", { metadata: { name: "settings" }, data: { GREETING: "Hello" } });
    await create("Pod", { metadata: { name: "all" }, spec: completePod() });
    await shows(/2\/2 +Running +0/, "get", "pod", "all");
  });
  afterAll(() => Promise.all([host.remove(), registry.stop()]));

  test("logs and attach", async () => {
    await shows(/^Hello Lister\n$/, "logs", "all");
    await run(host.kubectlCommand("attach", "-iq", "all"), { stdin: "this\n" });
    await shows(/^got this\n$/, "logs", "--tail=1", "all");
  });

  test("exec", async () => {
    const script = "cat; id -un; pwd; cat /proc/sys/net/ipv4/ping_group_range; touch /tmp/a || exit 3";
    const exec = await run(host.kubectlCommand("exec", "-i", "all", "--", "sh", "-c", script), {
      stdin: "I am ",
    });
    expect(exec).toMatchObject({ code: 3, stdout: "I am nobody\n/site\n0\t2147483647\n" });
  });

  test("cp, both ways", async () => {
    const [sent, received] = ["sent", "received"].map((name) => join(host.dataDir, name));
    writeFileSync(sent, "there and back");
    await host.kubectl("cp", sent, "all:copy");
    await host.kubectl("cp", "all:copy", received);
    expect(readFileSync(received, "utf8")).toBe("there and back");
  });

  test("port-forward", async () => {
    const port = await freePort();
    const forward = new Program(host.kubectlCommand("port-forward", "all", `${port}:80`));
    try {
      await forward.printed(/Forwarding/);
      expect(await (await fetch(`http://127.0.0.1:${port}`)).text()).toBe("Hello Lister\n");
    } finally {
      await forward.stop();
    }
  });

  test("top", () => shows(/all +main +\d+m +\d+Mi/, "top", "pod", "all", "--containers"));

  test("a pod that is refused is listed with the reason", async () => {
    const containers = [{ name: "main", image, resources: { requests: { cpu: "10000" } } }];
    await create("Pod", { metadata: { name: "large" }, spec: { nodeName: "a", containers } });
    await shows(/0\/1 +OutOfcpu/, "get", "pod", "large");
  });
});
