import { setImmediate } from "node:timers/promises";
import { profileOf } from "../src/profile";
import { Scheduler } from "../src/scheduler";
import { SOURCES } from "../src/snapshot/sources";
import { aNode, aPod } from "./fixtures";

const running = [];
afterEach(() => running.splice(0).forEach((stopping) => stopping.abort()));

export const sourceOf = (resource) => SOURCES.find((source) => source.resource === resource);

/** A scheduler whose bindings stay in flight until the test answers them. `options` are its profile's. */
export function aScheduler(options, parts) {
  const stopping = new AbortController();
  running.push(stopping);
  const binds = [];
  const evicted = [];
  const messages = new Map();
  const nominated = new Map();
  const note = ({ metadata: { name } }, message, nodeName) => {
    messages.set(name, message);
    nominated.set(name, nodeName);
  };
  const scheduler = new Scheduler({
    profiles: [profileOf("default-scheduler", options)],
    defaultBrand: "reddwarf",
    binder: {
      bind: (pod, node) => new Promise((answer) => binds.push({ pod: pod.metadata.name, node, answer })),
    },
    evictor: { evict: async ({ name }) => void evicted.push(name) },
    reporter: { bound() {}, forget() {}, unschedulable: note, failed: note },
    signal: stopping.signal,
    ...parts,
  });
  return {
    scheduler,
    binds,
    evicted,
    messages,
    nominated,
    stop: () => stopping.abort(),
    node: (fields, type = "ADDED") => scheduler.onNode({ type, object: aNode(fields) }),
    pod: (fields, type = "ADDED") => scheduler.onPod({ type, object: aPod(fields) }),
    other: (resource, object, type = "ADDED") => scheduler.onOther(sourceOf(resource), { type, object }),
    /** What has been sent for binding once there is nothing left to try. */
    async sent() {
      do await setImmediate();
      while (!scheduler.isIdle);
      return binds.map(({ pod, node }) => `${pod}>${node}`);
    },
  };
}
