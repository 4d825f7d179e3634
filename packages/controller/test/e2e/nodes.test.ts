import { pause } from "@reddwarf/client";
import {
  Deployments,
  findCondition,
  isPodReady,
  Leases,
  microTimestamp,
  NODE_LEASE_NAMESPACE,
  Nodes,
  Pods,
  TAINT_UNREACHABLE,
} from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import { NODE, podOf, useControlledCluster, workload } from "../support/controlled-cluster";

const api = useControlledCluster(["--node-monitor-grace-period", "3s"]);
const { create, get, list, untilMatches } = api;
const READY = { conditions: [{ type: "Ready", status: "True" }] };
let nodes = [];

/** A node that renews its Lease until it is silenced, by a clock that is years behind. */
async function aNode() {
  const { name } = (await api.client.create(Nodes, { metadata: { generateName: NODE }, status: READY }))
    .metadata;
  const lease = { namespace: NODE_LEASE_NAMESPACE, name };
  await api.client.create(Leases, { metadata: lease, spec: {} });
  const node = { name, isSilent: false, removed: new AbortController() };
  node.renewing = (async () => {
    for (let clockMs = 0; !node.removed.signal.aborted; await pause(200, node.removed.signal)) {
      if (!node.isSilent)
        await api.client.patch(Leases, lease, { spec: { renewTime: microTimestamp((clockMs += 200)) } });
    }
  })();
  nodes.push(node);
  return node;
}

async function remove(node) {
  node.removed.abort();
  await node.renewing;
  await api.client.delete(Nodes, node);
  nodes = nodes.filter((other) => other !== node);
}
afterEach(() => Promise.all(nodes.map(remove)));

const podOn = ({ name }, spec = {}) => podOf("lingering", { nodeName: name, ...spec });
const untilTainted = ({ name }, effects) =>
  until(async () =>
    expect(((await get(Nodes, name)).spec.taints ?? []).map(({ effect }) => effect)).toEqual(effects),
  );
const evicted = async () =>
  (await list(Pods))
    .filter(({ metadata }) => metadata.deletionTimestamp)
    .map(({ metadata }) => metadata.name);
const tolerating = (tolerationSeconds) => ({
  tolerations: [{ key: TAINT_UNREACHABLE, operator: "Exists", effect: "NoExecute", tolerationSeconds }],
});

test("when one node of two goes silent, its pods are replaced as their tolerations allow", async () => {
  const [lost, healthy] = [await aNode(), await aNode()];
  await create(Pods, "elsewhere", podOn(healthy));
  await create(Pods, "for-ever", podOn(lost, tolerating(undefined)));
  await create(Pods, "for-long", podOn(lost, tolerating(600)));
  await create(Pods, "for-short", podOn(lost, tolerating(1)));
  await create(Deployments, "web", workload(1, { template: podOf("lingering", { nodeName: undefined }) }));
  const replica = (await api.untilCount(Pods, 5)).at(-1).metadata;
  await api.cluster.request("POST", `/api/v1/namespaces/${api.namespace}/pods/${replica.name}/binding`, {
    body: { metadata: { name: replica.name }, target: { name: lost.name } },
  });
  await untilMatches(Deployments, "web", { status: { readyReplicas: 1 } });

  lost.isSilent = true;
  await untilTainted(lost, ["NoSchedule", "NoExecute"]);
  expect(findCondition((await get(Nodes, lost.name)).status.conditions, "Ready").status).toBe("Unknown");
  await until(async () => expect(await evicted()).toEqual(["for-short", replica.name]));
  await api.untilCount(Pods, 6);
  await untilMatches(Pods, "for-ever", { status: { conditions: [{ type: "Ready", status: "False" }] } });

  lost.isSilent = false;
  await api.client.patch(Nodes, lost, { status: READY }, { subresource: "status" });
  await untilTainted(lost, []);
});

test("when all nodes go silent nothing is evicted, until the others are back without one", async () => {
  const all = [await aNode(), await aNode(), await aNode()];
  for (const [index, node] of all.entries()) await create(Pods, `pod-${index}`, podOn(node));
  for (const node of all) node.isSilent = true;
  for (const node of all) await untilTainted(node, ["NoSchedule"]);
  expect(await evicted()).toEqual([]);

  for (const node of all.slice(1)) node.isSilent = false;
  await until(async () => expect(await evicted()).toEqual(["pod-0"]));
});

test("a NoExecute taint evicts, and a deleted node's pods are removed", async () => {
  const node = await aNode();
  await create(Pods, "plain", podOn(node));
  await create(Pods, "tolerant", podOn(node, { tolerations: [{ operator: "Exists" }] }));
  await api.client.patch(Nodes, node, { spec: { taints: [{ key: "repair", effect: "NoExecute" }] } });
  await until(async () => expect(await evicted()).toEqual(["plain"]));
  await remove(node);
  await api.untilCount(Pods, 0);
});

test("with real agents, a frozen node's replicas move, and what stayed is ready again when it thaws", async () => {
  await api.cluster.startDaemon("scheduler");
  const frozen = await api.cluster.startAgent("frozen");
  await create(Deployments, "web", workload(2, { template: podOf("v1", { nodeName: undefined }) }));
  await create(Pods, "stays", podOf("v1", { nodeName: "frozen", ...tolerating(undefined) }));
  const readyOn = async () => (await list(Pods)).map((pod) => isPodReady(pod) && pod.spec.nodeName);
  await until(async () => expect(await readyOn()).toEqual(["frozen", "frozen", "frozen"]));

  await api.cluster.startAgent("spare");
  frozen.child.kill("SIGSTOP");
  await until(async () => expect((await readyOn()).sort()).toEqual([false, false, false, "spare", "spare"]));
  frozen.child.kill("SIGCONT");
  await until(async () => expect(await readyOn()).toEqual(["frozen", "spare", "spare"]));
  await untilTainted({ name: "frozen" }, []);
});

test("SIGTERM stops the controller cleanly, and it has logged no error", async () => {
  const { code, stderr } = await api.controller.stop();
  expect(code).toBe(0);
  expect(stderr).not.toContain('"level":"error"');
});
