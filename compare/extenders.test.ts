// Our requests to an extender must be those that Kubernetes' own scheduler sends it about the same objects.
import { Nodes, Pods, PriorityClasses } from "@reddwarf/core";
import { built, describeWith, findProgram, TestCluster, until } from "@reddwarf/testing";
import { aNode, aPod } from "../packages/scheduler/test/fixtures";
import { startExtender, writeConfiguration } from "../packages/scheduler/test/test-extender";

const VARYING = ["uid", "UID", "PodUID", "resourceVersion", "creationTimestamp", "lastTransitionTime"];
const nameOf = (item) => item?.metadata?.name ?? (typeof item === "string" ? item : "");

/** Nodes are listed in no fixed order, and our caches keep no `managedFields`. */
function essence(value, key) {
  if (key === "managedFields") return undefined;
  if (typeof value === "string" && value.startsWith("kube-api-access-")) return "kube-api-access";
  if (VARYING.includes(key)) return value ? "set" : undefined;
  if (Array.isArray(value))
    return value.map((item) => essence(item)).sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, essence(field, name)]));
}

function answer(verb, { Nodes, NodeNames }) {
  return { filter: { Nodes, NodeNames }, prioritize: [{ Host: "b", Score: 10 }] }[verb] ?? {};
}

/** The first request of each verb: one pod fits both nodes, and one fits only by preempting. */
async function requestsOf(command, nodeCacheCapable) {
  const [cluster, extender] = [await TestCluster.start(), await startExtender(answer)];
  try {
    const { client } = cluster;
    await client.create(PriorityClasses, { metadata: { name: "urgent" }, value: 10 });
    for (const name of "ab") {
      await client.create(Nodes, aNode({ name, labels: { zone: name } }));
      await client.create(Pods, aPod({ name: `on-${name}`, nodeName: name, requests: { cpu: "2" } }));
    }
    await client.create(Pods, aPod({ name: "small", labels: { app: "web" }, requests: { cpu: "1" } }));
    const verbs = {
      filterVerb: "filter",
      prioritizeVerb: "prioritize",
      preemptVerb: "preempt",
      bindVerb: "bind",
    };
    const config = writeConfiguration(cluster.directory, {
      clientConnection: { kubeconfig: cluster.kubeconfig },
      extenders: [{ urlPrefix: `${extender.url}/v1/`, ...verbs, weight: 5, nodeCacheCapable }],
    });
    cluster.spawn([...command, "--config", config]);
    const first = (verb) => until(() => extender.calls.find((call) => call.verb === verb) ?? null);
    await first("bind");
    const large = { requests: { cpu: "3" }, nodeSelector: { zone: "a" }, priorityClassName: "urgent" };
    await client.create(Pods, aPod({ name: "large", ...large }));
    const calls = await Promise.all(Object.values(verbs).map(first));
    return calls.map(({ path, headers, body }) => ({
      path,
      type: headers["content-type"],
      body: essence(body),
    }));
  } finally {
    extender.stop();
    await cluster.stop();
  }
}

describeWith(["kube-scheduler"], "the requests to an extender", () => {
  test.each([true, false])("are the same with nodeCacheCapable %s", async (nodeCacheCapable) => {
    const theirs = await requestsOf([findProgram("kube-scheduler"), "--secure-port=0"], nodeCacheCapable);
    expect(await requestsOf(built("scheduler"), nodeCacheCapable)).toEqual(theirs);
  });
});
