import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { Events, isPodReady, Pods } from "@reddwarf/core";
import { TestCluster, until } from "@reddwarf/testing";
import { stopAllPods } from "../src";

export const RUNC = ["root", "runc", "conmon", "ip"];
export const quiet = { debug() {}, info() {}, warn() {}, error() {} };

/** Ends at once on SIGTERM. */
export const IDLE = "trap 'exit 0' TERM; while :; do sleep 1000 & wait; done";

export function shell(script, more = {}) {
  return { name: "main", image: "reddwarf.io/host", command: ["sh", "-c", script], ...more };
}

export const mainOf = (pod) => pod.status.containerStatuses?.[0];

/** A cluster with one agent and no scheduler: its pods are bound by hand. */
export class TestNode {
  name = "node";

  static async start(flags) {
    const node = Object.assign(new TestNode(), { flags, cluster: await TestCluster.start() });
    node.client = node.cluster.client;
    node.dataDir = join(node.cluster.directory, node.name);
    await node.startAgent();
    return node;
  }

  async startAgent() {
    this.agent = await this.cluster.startAgent(this.name, this.flags);
  }

  create(name, spec, metadata = {}) {
    return this.client.create(Pods, {
      metadata: { namespace: "default", name, ...metadata },
      spec: { nodeName: this.name, automountServiceAccountToken: false, ...spec },
    });
  }

  /** Creates a pod, and waits until it is ready. */
  async run(name, spec) {
    await this.create(name, spec);
    return this.until(name, isPodReady);
  }

  /** Creates a pod that is never restarted, and waits until it has finished. */
  async complete(name, spec, metadata = {}) {
    await this.create(name, { restartPolicy: "Never", ...spec }, metadata);
    return this.until(name, ({ status }) => ["Succeeded", "Failed"].includes(status.phase));
  }

  find(name) {
    return this.client.find(Pods, { namespace: "default", name });
  }

  until(name, check) {
    return until(async () => {
      const pod = await this.find(name);
      if (!check(pod)) throw new Error(`${check} is not true of ${JSON.stringify(pod?.status, null, 1)}`);
      return pod;
    });
  }

  delete(name, options = {}) {
    return this.client.delete(Pods, { namespace: "default", name }, options);
  }

  gone(name) {
    return this.until(name, (pod) => pod === undefined);
  }

  async logs(name, query = "") {
    return (await this.cluster.request("GET", `/api/v1/namespaces/default/pods/${name}/log?${query}`)).body;
  }

  printed(name, text) {
    return until(async () => expect(await this.logs(name)).toContain(text));
  }

  /** Waits for an Event whose `reason: message` matches. */
  event(name, pattern) {
    return until(async () => {
      const { items } = await this.client.list(Events, { fieldSelector: `involvedObject.name=${name}` });
      expect(items.map(({ reason, message }) => `${reason}: ${message}`).join("\n")).toMatch(pattern);
    });
  }

  async stop() {
    await this.agent.stop("SIGKILL");
    await stopAllPods(this.dataDir, quiet);
    await this.cluster.stop();
  }
}

/** The processes, mounts, cgroups and directories that a runtime's directory has on a Linux host. */
export function leftovers(runtimeDirectory) {
  const directory = realpathSync(runtimeDirectory);
  const owner = `reddwarf-${createHash("sha256").update(directory).digest("hex").slice(0, 12)}`;
  const pods = readdirSync(join(directory, "pods"));
  if (process.platform !== "linux") return pods;
  const read = (path) => {
    try {
      return readFileSync(path, "utf8");
    } catch {
      return "";
    }
  };
  const processes = readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid) && read(`/proc/${pid}/cmdline`))
    .filter(
      (pid) =>
        read(`/proc/${pid}/cmdline`).includes(directory) || read(`/proc/${pid}/cgroup`).includes(owner),
    )
    .map((pid) => read(`/proc/${pid}/cmdline`));
  const mounts = read("/proc/self/mounts")
    .split("\n")
    .filter((line) => line.includes(directory));
  const cgroups = ["", ...readdirSync("/sys/fs/cgroup")]
    .map((hierarchy) => join("/sys/fs/cgroup", hierarchy, owner))
    .filter(existsSync);
  return [...pods, ...processes, ...mounts, ...cgroups];
}
