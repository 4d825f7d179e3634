import { join } from "node:path";
import { built, findProgram, TestCluster, until } from "@reddwarf/testing";
import { IllumosHost } from "@reddwarf/testing/illumos";
import { TestNode } from "../test-node";

export const branded = (brand) => ({ annotations: { "reddwarf.io/zone-brand": brand } });

/** A cluster whose one agent runs on a simulated illumos host, with every brand ready. */
export class ZonesNode extends TestNode {
  static async start(flags = []) {
    const [cluster, host] = await Promise.all([TestCluster.start(), IllumosHost.start()]);
    const dataDir = join(cluster.directory, "node");
    const node = Object.assign(new ZonesNode(), { flags, cluster, host, dataDir, client: cluster.client });
    const installed = await node.reddwarf(
      "brand",
      "install",
      "lx",
      "sparse",
      "--busybox",
      findProgram("busybox"),
    );
    expect(installed).toMatchObject({ code: 0, stderr: "" });
    return node;
  }

  reddwarf(...args) {
    return this.host.run([...built("cli"), ...args]);
  }

  spawnAgent(flags = this.flags) {
    const kubeconfig = join(this.cluster.directory, "agent.kubeconfig");
    const own = ["--kubeconfig", kubeconfig, "--node-name", this.name, "--data-dir", this.dataDir];
    return this.cluster.spawn(
      this.host.command([...built("node-agent"), ...own, "--runtime", "zones", ...flags]),
    );
  }

  async startAgent(flags = this.flags) {
    this.agent = this.spawnAgent(flags);
    await this.agent.printed(/the node is ready/);
  }

  /** The name of a pod's zone, while it has one. */
  zoneOf(pod) {
    const line = this.host.inventory().find((thing) => thing.startsWith(`zone rw-default-${pod}-`));
    return line?.split(" ")[1];
  }

  /** Deletes pods, and waits until the host has nothing of theirs. */
  async remove(...pods) {
    await Promise.all(pods.map((pod) => this.delete(pod, { gracePeriodSeconds: 1 })));
    await Promise.all(pods.map((pod) => this.gone(pod)));
    const isTheirs = (thing) => pods.some((pod) => thing.includes(`rw-default-${pod}-`));
    await until(() => expect(this.host.inventory().filter(isTheirs)).toEqual([]));
  }

  async stop() {
    await this.agent?.stop("SIGKILL");
    await this.host.stop().finally(() => this.cluster.stop());
  }
}
