// The scheduler's own CPU time and memory for each pod, with no API server: events go in as JSON, and bindings come out.
// Each case has a process of its own, so its time includes compiling the code and collecting the garbage.
//   pnpm bench:scheduling [nodes] [pods] [part of a case's name]
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { BRAND_ANNOTATION, BRANDS_LABEL, ReplicaSets, timestamp } from "@reddwarf/core";
import { Binder } from "../packages/scheduler/src/binder";
import { profileOf } from "../packages/scheduler/src/profile";
import { Reporter } from "../packages/scheduler/src/reporter";
import { Scheduler } from "../packages/scheduler/src/scheduler";
import { SOURCES } from "../packages/scheduler/src/snapshot/sources";
import { trimNode } from "../packages/scheduler/src/snapshot/trim";

const [NODES = 5000, PODS = 150_000] = process.argv.slice(2, 4).map(Number);
const ONLY = process.argv[4] ?? "";
const APPS = 100;
const PODS_AT_ONCE = 500;
const HOST = "kubernetes.io/hostname";
const ZONE = "topology.kubernetes.io/zone";

const own = (app) => ({ matchLabels: { app: `app-${app}` } });
const apart = (app) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOST, labelSelector: own(app) }],
    },
  },
});
const ratherApart = (app) => ({
  affinity: {
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 100, podAffinityTerm: { topologyKey: HOST, labelSelector: own(app) } },
      ],
    },
  },
});
const spread = (app) => ({
  topologySpreadConstraints: [
    { topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule", labelSelector: own(app) },
  ],
});
const pinned = (name) => ({
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] }],
      },
    },
  },
});

/** Each gives the fields of a pod from its number. The pods of different apps arrive in turn. */
const CASES = {
  "one template": () => ({ app: 0 }),
  "a label for each pod": (at) => ({ app: at }),
  "100 sizes": (at) => ({ app: at % APPS, millis: 10 + (at % APPS) }),
  "one Deployment": () => ({ app: 0, isDeployed: true }),
  "100 Deployments": (at) => ({ app: at % APPS, isDeployed: true }),
  "Deployments of 30": (at) => ({ app: Math.floor(at / 30), isDeployed: true }),
  "100 apps with anti-affinity": (at) => ({ app: at % APPS, ...apart(at % APPS) }),
  "100 apps with zone spread": (at) => ({ app: at % APPS, ...spread(at % APPS) }),
  "100 sizes, both rules, two brands": (at) => {
    const app = at % APPS;
    return { app, millis: 10 + app, brand: app % 2 ? "lx" : "reddwarf", ...apart(app), ...spread(app) };
  },
  "100 Deployments that prefer to be apart": (at) => ({
    app: at % APPS,
    isDeployed: true,
    ...ratherApart(at % APPS),
  }),
  DaemonSets: (at) => ({ app: Math.floor(at / NODES), ...pinned(`node-${at % NODES}`) }),
};

function nodeOf(at) {
  const labels = {
    [HOST]: `node-${at}`,
    [ZONE]: `zone-${at % 5}`,
    [BRANDS_LABEL]: at % 3 ? "reddwarf,lx" : "reddwarf",
  };
  const allocatable = { cpu: "32", memory: "128Gi", pods: "110" };
  return trimNode({ metadata: { name: `node-${at}`, labels }, spec: {}, status: { allocatable } });
}

function podOf(at, { app, millis = 100, brand, isDeployed, ...spec }) {
  const requests = { cpu: `${millis}m`, memory: "128Mi" };
  return {
    metadata: {
      namespace: "default",
      name: `app-${app}-6kbwwk8rh7-${at}`,
      uid: randomUUID(),
      creationTimestamp: timestamp(),
      labels: { app: `app-${app}` },
      annotations: brand && { [BRAND_ANNOTATION]: brand },
      ownerReferences: isDeployed && [{ kind: "ReplicaSet", name: `app-${app}`, controller: true }],
    },
    spec: {
      nodeName: "",
      schedulerName: "bench",
      containers: [{ name: "main", image: "app", resources: { requests } }],
      ...spec,
    },
    status: {},
  };
}

/** The real scheduler with its binder and reporter, on a server that takes every binding. */
function schedulerOn(bindings, signal) {
  const request = async (_method, _path, batch) => {
    bindings.push(...batch.bindings);
    return { failures: batch.bindings.map(() => null) };
  };
  const context = { client: { transport: { request } }, events: { record() {} }, signal };
  const reporter = new Reporter(context, undefined, undefined, { counter: () => () => undefined });
  reporter.unschedulable = (pod, message) => {
    throw new Error(`${pod.metadata.name}: ${message}`);
  };
  const binder = new Binder(context, true);
  return new Scheduler({
    profiles: [profileOf("bench")],
    defaultBrand: "reddwarf",
    binder,
    reporter,
    signal,
  });
}

async function measure(fieldsOf) {
  const [bindings, stopping] = [[], new AbortController()];
  const scheduler = schedulerOn(bindings, stopping.signal);
  for (let at = 0; at < NODES; at++) scheduler.onNode({ type: "ADDED", object: nodeOf(at) });
  const replicaSets = SOURCES.find(({ resource }) => resource === ReplicaSets);
  const apps = new Set();
  const texts = new Map();
  const pods = Array.from({ length: PODS }, (_, at) => {
    const fields = fieldsOf(at);
    if (fields.isDeployed) apps.add(fields.app);
    const pod = podOf(at, fields);
    const text = JSON.stringify(pod);
    texts.set(pod.metadata.uid, text);
    return text;
  });
  for (const app of apps) {
    const object = { metadata: { namespace: "default", name: `app-${app}` }, spec: { selector: own(app) } };
    scheduler.onOther(replicaSets, { type: "ADDED", object });
  }
  const show = (type, text, nodeName) => {
    const object = JSON.parse(text);
    object.spec.nodeName = nodeName;
    scheduler.onPod({ type, object });
  };

  const [bytes, cpu] = [bytesInUse(), process.cpuUsage()];
  for (let sent = 0; sent < PODS || scheduler.pendingCount > 0; await setImmediate()) {
    while (sent < PODS && scheduler.pendingCount < PODS_AT_ONCE) show("ADDED", pods[sent++]);
    for (const { uid, nodeName } of bindings.splice(0)) show("MODIFIED", texts.get(uid), nodeName);
  }
  const { user, system } = process.cpuUsage(cpu);
  const grown = bytesInUse() - bytes;
  // Reading these here keeps them alive through the collection.
  const bound = Math.min(pods.length, texts.size) - scheduler.pendingCount;
  stopping.abort();
  return `${((user + system) / bound).toFixed(0)} µs and ${(grown / bound).toFixed(0)} bytes for each pod`;
}

function bytesInUse() {
  // The second collection waits for the first one's array buffers to be freed.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

if (process.env.BENCH_CASE) {
  void measure(CASES[process.env.BENCH_CASE]).then(console.log);
} else {
  console.log(`${NODES} nodes, ${PODS} pods`);
  for (const name of Object.keys(CASES).filter((each) => each.includes(ONLY))) {
    const options = { env: { ...process.env, BENCH_CASE: name }, encoding: "utf8" };
    const result = execFileSync(process.execPath, ["--expose-gc", ...process.argv.slice(1)], options);
    console.log(name.padEnd(42), result.trim());
  }
}
