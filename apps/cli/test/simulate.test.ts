import { ignoreNotFound } from "@reddwarf/client";
import { CHANGES_PATH, isConditionTrue, isPodReady, Leases, Nodes, Pods } from "@reddwarf/core";
import { run, TestCluster, until } from "@reddwarf/testing";
import { reddwarf } from "./fixture";

let cluster;
let client;
beforeAll(async () => {
  cluster = await TestCluster.start();
  ({ client } = cluster);
  await cluster.startDaemon("controller", ["--node-monitor-grace-period", "4s"]);
  await client.create(Nodes, { metadata: { name: "taken-1" } });
});
afterAll(() => cluster.stop());

const command = (...flags) => reddwarf("simulate", "--kubeconfig", cluster.kubeconfig, ...flags);
async function simulate(...flags) {
  const program = cluster.spawn(command(...flags));
  await program.printed(/the fleet is ready/);
  return program;
}
const nodesOf = async (fleet) =>
  (await client.list(Nodes, { labelSelector: `reddwarf.io/fleet=${fleet}` })).items;
const ref = (name) => ({ namespace: "default", name });
const createPod = (name, nodeName, spec = {}, annotations = {}) =>
  until(() =>
    client.create(Pods, {
      metadata: { ...ref(name), annotations },
      spec: { nodeName, containers: [{ name: "main", image: "web" }], ...spec },
    }),
  );
const podWhen = (name, isSo) =>
  until(async () => {
    const pod = await client.get(Pods, ref(name));
    return isSo(pod) && pod;
  });

test("a fleet runs its own pods and no others, outlasts the API server, and leaves no node", async () => {
  const fleet = await simulate(..."--nodes 4 --zones 2 --cpu 0.5 --brands reddwarf,lx sparse".split(" "));
  const nodes = await nodesOf("sim");
  expect(
    nodes.map(({ metadata: { labels }, status }) => [
      labels["topology.kubernetes.io/zone"],
      labels["brand.reddwarf.io/lx"],
      status.allocatable.cpu,
      isConditionTrue(status.conditions, "Ready"),
    ]),
  ).toEqual([
    ["zone-0", "true", "500m", true],
    ["zone-1", "true", "500m", true],
    ["zone-0", undefined, "500m", true],
    ["zone-1", undefined, "500m", true],
  ]);

  const foreign = await createPod("foreign", "taken-1");
  await createPod("web", "sim-0", { initContainers: [{ name: "prepare", image: "web" }] });
  await createPod("task", "sim-1", { restartPolicy: "Never" }, { "reddwarf.io/simulated-exit-code": "3" });
  const web = await podWhen("web", isPodReady);
  expect(web.status).toMatchObject({ phase: "Running", podIP: expect.stringMatching(/^240\./) });
  const task = await podWhen("task", ({ status }) => status.phase === "Failed");
  expect(task.status.containerStatuses[0].state.terminated.exitCode).toBe(3);
  const { body: byPeople } = await cluster.request("GET", `${CHANGES_PATH}?people=true&resource=pods`);
  expect(byPeople.items.map(({ action }) => action)).toEqual(["created", "created", "created"]);

  await cluster.apiserver.stop("SIGKILL");
  const restartedAt = Date.now();
  await cluster.startApiserver();
  await until(() => client.delete(Pods, ref("web")).catch(ignoreNotFound));
  await until(async () => !(await client.find(Pods, ref("web"))));
  await until(async () => {
    const { items } = await client.list(Leases, { namespace: "kube-node-lease" });
    expect(items.filter(({ spec }) => Date.parse(spec.renewTime) > restartedAt)).toHaveLength(4);
  });
  expect((await client.get(Pods, ref("foreign"))).status).toEqual(foreign.status);
  expect((await nodesOf("sim")).filter(({ spec }) => spec.podCIDR)).toEqual([]);

  expect((await fleet.stop()).code).toBe(0);
  expect((await client.list(Nodes)).items.map(({ metadata }) => metadata.name)).toEqual(["taken-1"]);
});

test("the next run takes over the kept nodes that it still wants", async () => {
  await (await simulate("--name", "kept", "--nodes", "3", "--keep")).stop();
  const uids = async () => (await nodesOf("kept")).map(({ metadata }) => metadata.uid);
  const before = await uids();
  const smaller = await simulate("--name", "kept", "--nodes", "2");
  expect(await uids()).toEqual(before.slice(0, 2));
  await smaller.stop();
});

test("a name that another node has is refused before anything is made", async () => {
  const { code, stderr } = await run(command("--name", "taken", "--nodes", "2"));
  expect([code, stderr]).toEqual([1, expect.stringContaining("the node taken-1 exists")]);
  expect(await client.find(Nodes, { name: "taken-0" })).toBeUndefined();
  expect(await client.find(Nodes, { name: "taken-1" })).toBeDefined();
});
