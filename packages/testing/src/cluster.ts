import { rmSync } from "node:fs";
import { join } from "node:path";
import { Client, type ClientConfig, loadKubeconfig } from "@reddwarf/client";
import { Namespaces } from "@reddwarf/core";
import { built, type Daemon, findProgram, freePort, scratchDirectory } from "./host";
import { type Answer, type RawRequest, rawRequest } from "./http";
import { type Finished, Program, run } from "./program";
import { startRedis, type TestRedis } from "./redis";
import { until } from "./until";

export interface ClusterOptions {
  /** Further flags for the API server. */
  readonly flags?: readonly string[];
  readonly redis?: TestRedis;
}

/** A real API server on its own Redis, and whichever other daemons a test starts, each as a process. */
export class TestCluster {
  readonly directory = scratchDirectory();
  readonly kubeconfig = join(this.directory, "kubeconfig");
  /** The admin's. */
  config!: ClientConfig;
  client!: Client;
  apiserver!: Program;
  private readonly programs: Program[] = [];

  private constructor(
    readonly redis: TestRedis,
    readonly port: number,
    private readonly flags: readonly string[],
  ) {}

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
  async startApiserver(port = this.port): Promise<Program> {
    const store = ["--redis-url", this.redis.url, "--redis-prefix", this.redis.prefix];
    const program = this.spawn([
      ...built("apiserver"),
      "--data-dir",
      this.directory,
      "--port",
      String(port),
      ...store,
      ...this.flags,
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

  /** Runs a program that `stop` ends. */
  spawn(command: readonly string[]): Program {
    const program = new Program(command);
    this.programs.push(program);
    return program;
  }

  async createNamespace(): Promise<string> {
    return (await this.client.create(Namespaces, { metadata: { generateName: "test-" } })).metadata.name;
  }

  /** A request as the admin, unless it says otherwise, whose answer is returned whatever its code. */
  request(method: string, path: string, options: RawRequest = {}): Promise<Answer> {
    return rawRequest({ ...this.config, ...options.as }, method, path, options);
  }

  kubectlCommand(...args: string[]): string[] {
    const cache = join(this.directory, "kubectl-cache");
    return [
      findProgram("kubectl") ?? "kubectl",
      "--kubeconfig",
      this.kubeconfig,
      "--cache-dir",
      cache,
      ...args,
    ];
  }

  /** Resolves with kubectl's output. Rejects if it fails. */
  async kubectl(args: readonly string[], stdin?: string): Promise<string> {
    const { code, stdout, stderr }: Finished = await run(this.kubectlCommand(...args), { stdin });
    if (code !== 0) throw new Error(`kubectl ${args.join(" ")} failed: ${stderr}`);
    return stdout;
  }

  async stop(): Promise<void> {
    (this.client as Client | undefined)?.close();
    await Promise.all(this.programs.map((program) => program.stop("SIGKILL")));
    await this.redis.stop();
    rmSync(this.directory, { recursive: true, force: true });
  }
}
