import { join } from "node:path";
import { Client, loadKubeconfig } from "@reddwarf/client";
import { ClusterHandle } from "./cluster-handle";
import { built, type Daemon, freePort } from "./host";
import type { Program } from "./program";
import { startRedis, type TestRedis } from "./redis";
import { until } from "./until";

export interface ClusterOptions {
  /** Further flags for the API server. */
  readonly flags?: readonly string[];
  readonly redis?: TestRedis;
}

/** A real API server on its own Redis, and whichever other daemons a test starts, each as a process. */
export class TestCluster extends ClusterHandle {
  apiserver!: Program;

  private constructor(
    readonly redis: TestRedis,
    readonly port: number,
    private readonly flags: readonly string[],
  ) {
    super();
  }

  static async start({ flags = [], redis }: ClusterOptions = {}): Promise<TestCluster> {
    const cluster = new TestCluster(redis ?? (await startRedis()), await freePort(), flags);
    try {
      cluster.apiserver = await cluster.startApiserver();
    } catch (error) {
      await cluster.stop();
      throw error;
    }
    cluster.config = await loadKubeconfig(cluster.kubeconfig);
    cluster.client = new Client(cluster.config);
    return cluster;
  }

  /** Starts the API server again, or with another port a further one on the same store. */
  async startApiserver(port = this.port, flags: readonly string[] = []): Promise<Program> {
    const store = ["--redis-url", this.redis.url, "--redis-prefix", this.redis.prefix];
    const program = this.spawn([
      ...built("apiserver"),
      "--data-dir",
      this.directory,
      "--port",
      String(port),
      ...store,
      ...this.flags,
      ...flags,
    ]);
    await program.printed(/serving the API/);
    return program;
  }

  /** Starts a daemon under its own identity, and waits until it is ready. */
  async startDaemon(daemon: Exclude<Daemon, "apiserver">, flags: readonly string[] = []): Promise<Program> {
    const port = await freePort();
    const kubeconfig = join(this.directory, `${daemon.replace("node-", "")}.kubeconfig`);
    const program = this.spawn([
      ...built(daemon),
      "--kubeconfig",
      kubeconfig,
      "--health-port",
      String(port),
      ...flags,
    ]);
    await until(async () => !program.isRunning || (await fetch(`http://127.0.0.1:${port}/readyz`)).ok);
    if (!program.isRunning)
      throw new Error(`the ${daemon} did not start: ${(await program.finished).stderr}`);
    return program;
  }

  /** An agent with a data directory of its own, which is the same whenever that node is started. */
  startAgent(nodeName: string, flags: readonly string[] = ["--runtime", "simulated"]): Promise<Program> {
    return this.startDaemon("node-agent", [
      "--node-name",
      nodeName,
      "--data-dir",
      join(this.directory, nodeName),
      "--pod-network",
      "loopback",
      ...flags,
    ]);
  }

  override async stop(): Promise<void> {
    await super.stop();
    await this.redis.stop();
  }
}
