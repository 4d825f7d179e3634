import { statfsSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";
import {
  isConditionTrue,
  isPodReady,
  LEASE_RENEWAL_ANNOTATION,
  Leases,
  Nodes,
  Pods,
  ResourceQuantities,
} from "@reddwarf/core";
import {
  buildImage,
  buildLayer,
  built,
  ociArchive,
  describeWith,
  rawRequest,
  run,
  until,
} from "@reddwarf/testing";
import { mainOf, shell, TestNode } from "./test-node";

const FLAGS = ["--runtime", "simulated", "--max-pods", "9"];
const containers = [shell("true")];
let node;

beforeAll(async () => {
  node = await TestNode.start([
    ...FLAGS,
    ...[
      "--supported-brands",
      "reddwarf, LX",
      "--node-labels",
      "disk=ssd",
      "--register-with-taints",
      "a=b:NoSchedule",
    ],
  ]);
});
afterAll(() => node.stop());

const stored = () => node.client.get(Nodes, { name: node.name });

test("registers with its brands, labels, taints and real capacity, and takes a lease", async () => {
  const { metadata, spec, status } = await stored();
  expect(metadata.labels).toMatchObject({
    "reddwarf.io/zone-brands": "reddwarf,lx",
    "brand.reddwarf.io/lx": "true",
    "reddwarf.io/runtime": "simulated",
    disk: "ssd",
  });
  expect(spec.taints).toContainEqual({ key: "a", value: "b", effect: "NoSchedule" });
  const { blocks, bsize } = statfsSync(node.dataDir);
  expect(Object.fromEntries(ResourceQuantities.from(status.allocatable).amounts)).toEqual({
    cpu: availableParallelism() * 1000 - 100,
    memory: totalmem() - 256 * 2 ** 20,
    "ephemeral-storage": blocks * bsize,
    pods: 9,
  });
  const lease = await until(() => node.client.get(Leases, { namespace: "kube-node-lease", name: node.name }));
  expect(lease.metadata.ownerReferences[0].uid).toBe(metadata.uid);
});

test("says that it is ready again when it was marked otherwise, and keeps resources that others add", async () => {
  const status = {
    capacity: { "example.com/dongle": "2" },
    conditions: [{ type: "Ready", status: "Unknown" }],
  };
  await node.client.patch(Nodes, { name: node.name }, { status }, { subresource: "status" });
  await until(async () => isConditionTrue((await stored()).status.conditions, "Ready"));
  expect((await stored()).status.allocatable["example.com/dongle"]).toBe("2");
});

test("lists its images, the largest first, as they are imported and removed", async () => {
  const image = (...args) => [...built("cli"), "image", ...args, "--data-dir", node.dataDir];
  const ofSize = async (bytes) =>
    buildImage([await buildLayer([{ name: "file", content: "x".repeat(bytes) }])]);
  const annotations = { [LEASE_RENEWAL_ANNOTATION]: "100ms" };
  await node.client.patch(Nodes, { name: node.name }, { metadata: { annotations } });
  const stdin = await ociArchive({
    "example.com/small:1": await ofSize(1),
    "example.com/large:1": await ofSize(99_000),
  });
  await run(image("import", "-"), { stdin });
  const listed = async () => (await stored()).status.images;
  await until(async () =>
    expect((await listed()).map(({ names }) => names.at(-1))).toEqual([
      "example.com/large:1",
      "example.com/small:1",
    ]),
  );
  expect((await listed())[0].sizeBytes).toBeGreaterThanOrEqual(99_000);
  await run(image("rm", "example.com/small:1", "example.com/large:1"));
  await until(async () => expect(await listed()).toBeUndefined());
});

test("runs a pod past its init container, honours its readiness gate, and deletes it", async () => {
  const readinessGates = [{ conditionType: "example.com/gate" }];
  await node.create("gated", {
    initContainers: [shell("true", { name: "init" })],
    containers,
    readinessGates,
  });
  const pod = await node.until("gated", ({ status }) =>
    isConditionTrue(status.conditions, "ContainersReady"),
  );
  expect(isPodReady(pod)).toBe(false);
  const status = { conditions: [{ type: "example.com/gate", status: "True" }] };
  await node.client.patch(Pods, pod.metadata, { status }, { type: "strategic", subresource: "status" });
  await node.until("gated", isPodReady);
  await node.delete("gated");
  await node.gone("gated");
});

test("restarts a container whose image is changed", async () => {
  const { metadata } = await node.run("changed", { containers });
  await node.client.patch(
    Pods,
    metadata,
    { spec: { containers: [{ name: "main", image: "other" }] } },
    { type: "strategic" },
  );
  const pod = await node.until("changed", (pod) => mainOf(pod).image === "other" && isPodReady(pod));
  expect(mainOf(pod).restartCount).toBe(1);
});

test("refuses a pod of another brand", async () => {
  const { status } = await node.complete(
    "vm",
    { containers },
    { annotations: { "reddwarf.io/zone-brand": "bhyve" } },
  );
  expect(status).toMatchObject({ phase: "Failed", reason: "UnsupportedBrand" });
  expect(status.message).toMatch(/bhyve.*reddwarf, lx/);
});

test("refuses a pod that doesn't fit, until there is room", async () => {
  const large = [shell("true", { resources: { requests: { cpu: `${availableParallelism() * 600}m` } } })];
  await node.run("first", { containers: large });
  expect((await node.complete("second", { containers: large })).status.reason).toBe("OutOfcpu");
  await node.delete("first", { gracePeriodSeconds: 0 });
  await node.run("third", { containers: large });
});

describeWith(["openssl"], "the agent's port", () => {
  async function certificate(groups, issuer = []) {
    const subject = `${groups.map((group) => `/O=${group}`).join("")}/CN=someone`;
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"];
    const { stdout } = await run(["openssl", "req", "-x509", "-subj", subject, ...key, ...issuer]);
    return { cert: stdout, key: stdout };
  }

  test("takes client certificates only from the CA of the cluster, and minds their groups", async () => {
    const server = `https://127.0.0.1:${(await stored()).status.daemonEndpoints.kubeletEndpoint.Port}`;
    const codeAs = async (pair) =>
      (
        await rawRequest(
          { server, ...pair, insecureSkipVerify: true },
          "GET",
          "/containerLogs/default/none/main",
        )
      ).code;
    const authority = join(node.cluster.directory, "pki", "ca.pem");
    const issuer = ["-CA", authority, "-CAkey", authority];
    expect(await codeAs({})).toBe(401);
    expect(await codeAs(await certificate(["system:masters"]))).toBe(401);
    expect(await codeAs(await certificate(["not:system:masters"], issuer))).toBe(403);
    expect(await codeAs(await certificate(["others", "system:masters"], issuer))).toBe(404);
  });
});

test.each([
  [["--runtime", "process", "--supported-brands", "lx,bhyve"], /process runtime can't run the brand bhyve/],
  [["--system-reserved-cpu", "100000"], /--system-reserved-cpu 100000 leaves nothing/],
  [["--system-reserved-memory", "1GB"], /must be a quantity/],
  [["--register-with-taints", "a=b"], /must end in :NoSchedule/],
  [["--cluster-dns", "10.96.0.10,dns"], /"dns", which is no IP address/],
  [["--rotate-server-certificates"], /is for other clusters/],
  [["--node-labels", "a b=c"], /is no key=value/],
  [[], /an agent is running on the data directory/],
])("refuses to start with %j", async (flags, complaint) => {
  const { directory } = node.cluster;
  const dataDir = flags.length > 0 ? join(directory, "other") : node.dataDir;
  const common = ["--kubeconfig", join(directory, "agent.kubeconfig"), "--data-dir", dataDir, ...FLAGS];
  const { code, stderr } = await run([...built("node-agent"), ...common, ...flags]);
  expect({ code, lines: stderr.trim().split("\n") }).toEqual({
    code: 1,
    lines: [expect.stringMatching(complaint)],
  });
});

test("stops on SIGTERM, and comes back with its pods and without a brand that it has dropped", async () => {
  const before = await node.run("steady", { containers });
  expect((await node.agent.stop()).code).toBe(0);
  node.flags = ["--runtime", "process"];
  await expect(node.startAgent()).rejects.toThrow(/pods of the simulated runtime are still here/);
  node.flags = FLAGS;
  await node.startAgent();
  await node.run("later", { containers });
  expect(await node.find("steady")).toEqual(before);
  expect(Object.keys((await stored()).metadata.labels)).not.toContain("brand.reddwarf.io/lx");
});
