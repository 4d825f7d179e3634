// How long pods take to be bound while an ignorable extender hangs. Both schedulers run against our API server.
import { setTimeout } from "node:timers/promises";
import { Nodes, Pods } from "@reddwarf/core";
import { built, findProgram, TestCluster } from "@reddwarf/testing";
import { aNode, aPod } from "../packages/scheduler/test/fixtures";
import { HANG, startExtender, writeConfiguration } from "../packages/scheduler/test/test-extender";

const PODS = 200;
const CUT_OFF_S = 35;
const RESOURCE = "example.com/replicated";

async function measure(cluster, extender, command) {
  const { client } = cluster;
  const config = writeConfiguration(cluster.directory, {
    clientConnection: { kubeconfig: cluster.kubeconfig },
    extenders: [
      {
        urlPrefix: extender.url,
        filterVerb: "filter",
        httpTimeout: "10s",
        ignorable: true,
        managedResources: [{ name: RESOURCE, ignoredByScheduler: true }],
      },
    ],
  });
  cluster.spawn([...command, "--config", config]);
  const namespace = await cluster.createNamespace();
  const boundAt = new Map();
  const addPod = (name, limits) => {
    const pod = aPod({ name, namespace });
    pod.spec.containers[0].resources = { limits };
    return client.create(Pods, pod);
  };
  const note = ({ object }) => object.spec?.nodeName && boundAt.set(object.metadata.name, performance.now());
  client.watch(Pods, { namespace, signal: AbortSignal.timeout(60_000) }, note).catch(() => undefined);
  for (const name of "abc") await client.create(Nodes, aNode({ name }));
  await addPod("warm-up");
  while (boundAt.size === 0) await setTimeout(50);
  boundAt.clear();

  const start = performance.now();
  await Promise.all(Array.from({ length: PODS }, (_, at) => addPod(`pod-${at}`, { [RESOURCE]: "1" })));
  const otherStart = performance.now();
  await addPod("other");
  while (boundAt.size <= PODS && performance.now() - start < CUT_OFF_S * 1000) await setTimeout(50);
  const other = boundAt.get("other");
  boundAt.delete("other");
  const seconds = (Math.max(...boundAt.values()) - start) / 1000;
  const estimate =
    boundAt.size < PODS ? `, so about ${Math.round((seconds * PODS) / boundAt.size)} s for all` : "";
  const fate = other ? `bound in ${Math.round(other - otherStart)} ms` : `not bound in ${CUT_OFF_S} s`;
  return `${boundAt.size} of ${PODS} bound in ${seconds.toFixed(1)} s${estimate}; the other pod ${fate}`;
}

const theirs = findProgram("kube-scheduler");
test.each([
  ["reddwarf", built("scheduler")],
  ...(theirs ? [["kube-scheduler", [theirs, "--secure-port=0"]]] : []),
])("%s", async (name, command) => {
  const [cluster, extender] = [await TestCluster.start(), await startExtender(() => HANG)];
  try {
    process.stdout.write(`${name}: ${await measure(cluster, extender, command)}\n`);
  } finally {
    extender.stop();
    await cluster.stop();
  }
});
