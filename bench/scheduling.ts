// The scheduler's own CPU time and memory for each pod, with no API server: events go in and bindings come out.
//   pnpm bench:scheduling [nodes] [pods] [case]
import { setImmediate } from "node:timers/promises";
import { BRAND_ANNOTATION, BRANDS_LABEL } from "@reddwarf/core";
import { profileOf } from "../packages/scheduler/src/profile";
import { Scheduler } from "../packages/scheduler/src/scheduler";
import { SOURCES } from "../packages/scheduler/src/snapshot/sources";
import { trimNode, trimPod } from "../packages/scheduler/src/snapshot/trim";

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
  "100 Services (default spread)": (at) => ({ app: at % APPS, served: true }),
  "100 apps with anti-affinity": (at) => ({ app: at % APPS, ...apart(at % APPS) }),
  "100 apps with zone spread": (at) => ({ app: at % APPS, ...spread(at % APPS) }),
  "100 sizes, both rules, two brands": (at) => {
    const app = at % APPS;
    return { app, millis: 10 + app, brand: app % 2 ? "lx" : "reddwarf", ...apart(app), ...spread(app) };
  },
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

function podOf(at, { app, millis = 100, brand, ...spec }) {
  const annotations = brand && { [BRAND_ANNOTATION]: brand };
  const requests = { cpu: `${millis}m`, memory: "128Mi" };
  return {
    metadata: {
      namespace: "default",
      name: `pod-${at}`,
      uid: `uid-${at}`,
      labels: { app: `app-${app}` },
      annotations,
    },
    spec: {
      schedulerName: "bench",
      containers: [{ name: "main", image: "app", resources: { requests } }],
      ...spec,
    },
    status: {},
  };
}

async function measure(fieldsOf) {
  const answers = [];
  const scheduler = new Scheduler({
    profiles: [profileOf("bench")],
    defaultBrand: "reddwarf",
    binder: {
      bind: async (pod, nodeName) =>
        answers.push({ ...pod, spec: { ...pod.spec, nodeName } }) && { kind: "bound" },
    },
    reporter: {
      bound() {},
      forget() {},
      unschedulable(pod, message) {
        throw new Error(`${pod.metadata.name}: ${message}`);
      },
    },
    signal: new AbortController().signal,
  });
  for (let at = 0; at < NODES; at++) scheduler.onNode({ type: "ADDED", object: nodeOf(at) });
  const services = SOURCES.find(({ resource }) => resource.kind === "Service");
  for (let app = 0; app < APPS && fieldsOf(0).served; app++) {
    const object = {
      metadata: { namespace: "default", name: `app-${app}` },
      spec: { selector: own(app).matchLabels },
    };
    scheduler.onOther(services, { type: "ADDED", object });
  }

  globalThis.gc();
  const [cpu, heap] = [process.cpuUsage(), process.memoryUsage().heapUsed];
  for (let sent = 0; sent < PODS || scheduler.pendingCount > 0; await setImmediate()) {
    for (; sent < PODS && scheduler.pendingCount < PODS_AT_ONCE; sent++) {
      scheduler.onPod({ type: "ADDED", object: trimPod(podOf(sent, fieldsOf(sent))) });
    }
    for (const pod of answers.splice(0)) scheduler.onPod({ type: "MODIFIED", object: trimPod(pod) });
  }
  const { user, system } = process.cpuUsage(cpu);
  globalThis.gc();
  const bytes = process.memoryUsage().heapUsed - heap;
  // Reading the scheduler here keeps it alive through the collection.
  const bound = PODS - scheduler.pendingCount;
  return `${((user + system) / bound).toFixed(0)} µs and ${(bytes / bound).toFixed(0)} bytes for each pod`;
}

async function main() {
  console.log(`${NODES} nodes, ${PODS} pods`);
  for (const [name, fieldsOf] of Object.entries(CASES)) {
    if (name.includes(ONLY)) console.log(name.padEnd(36), await measure(fieldsOf));
  }
}

void main();
