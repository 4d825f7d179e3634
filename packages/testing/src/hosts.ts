import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, loadKubeconfig } from "@reddwarf/client";
import { ClusterHandle } from "./cluster-handle";
import { built } from "./host";
import { type TestHost, TestNetwork } from "./network";
import type { Program } from "./program";

const API_PORT = 6443;
const ISOLATED = ["--runtime", "runc", "--pod-network", "bridge"];

/** For `describeWith`. */
export const HOSTS_NEED = ["root", "redis-server", "kubectl", "runc", "conmon", "ip", "nft"];

export interface HostsOptions {
  /** A host with an agent is made for each. */
  readonly nodes?: readonly string[];
  /** Further flags for the control plane's `reddwarf up --no-agent`. */
  readonly flags?: readonly string[];
  readonly agentFlags?: readonly string[];
}

/** A cluster on a TestNetwork: the control plane on a host of its own, and an agent under runc on each other. */
export class TestHosts extends ClusterHandle {
  control!: TestHost;
  controlPlane!: Program;
  /** By node name, the one that was started last. */
  readonly agents = new Map<string, Program>();
  private readonly hosts = new Map<string, TestHost>();

  private constructor(
    readonly network: TestNetwork,
    private readonly options: HostsOptions,
  ) {
    super();
  }

  static async start(options: HostsOptions = {}): Promise<TestHosts> {
    const { nodes = ["a", "b", "c"] } = options;
    const cluster = new TestHosts(await TestNetwork.start(), options);
    try {
      cluster.control = await cluster.network.addHost("control");
      await cluster.startControlPlane();
      await cluster.connect();
      await Promise.all(nodes.map((name) => cluster.addNode(name)));
    } catch (error) {
      await cluster.stop();
      throw error;
    }
    return cluster;
  }

  /** The host of a node. */
  host(name: string): TestHost {
    const host = this.hosts.get(name);
    if (!host) throw new Error(`there is no node ${name}`);
    return host;
  }

  /** Of a node, as for `reddwarf image import`, or of "control". */
  dataDir(name: string): string {
    return join(this.directory, name);
  }

  async startControlPlane(): Promise<void> {
    const address = ["--bind", "0.0.0.0", "--advertise-address", this.control.address];
    const flags = ["--no-agent", "--port", String(API_PORT), ...address, ...(this.options.flags ?? [])];
    this.controlPlane = this.spawn(this.control.command(this.reddwarf("up", "control", flags)));
    await this.controlPlane.printed(/Ctrl-C/);
  }

  /** On a new host, unless it is to share one. */
  async addNode(name: string, host?: TestHost): Promise<void> {
    this.hosts.set(name, host ?? (await this.network.addHost(name)));
    await this.startAgent(name);
  }

  /** Starts a node's agent again. */
  async startAgent(name: string, flags = this.options.agentFlags ?? []): Promise<Program> {
    const kubeconfig = join(this.directory, "agent.kubeconfig");
    const all = ["--kubeconfig", kubeconfig, "--node-name", name, ...ISOLATED, ...flags];
    const agent = this.spawn(this.host(name).command(this.reddwarf("agent", name, all)));
    this.agents.set(name, agent);
    await agent.printed(/the node is ready/);
    return agent;
  }

  /** Stops a node's agent, and runs `reddwarf down` there. */
  async takeDown(name: string): Promise<void> {
    await this.agents.get(name)?.stop("SIGKILL");
    await this.host(name).run(this.reddwarf("down", name));
  }

  cutOff(name: string): Promise<void> {
    return this.network.cutOff(this.host(name));
  }

  reconnect(name: string): Promise<void> {
    return this.network.reconnect(this.host(name));
  }

  override async stop(): Promise<void> {
    await this.killPrograms();
    const downs = await Promise.allSettled([
      ...[...this.agents.keys()].map((name) => this.takeDown(name)),
      this.network.router.run(this.reddwarf("down", "control")),
    ]);
    await this.network.stop();
    // What is left may be mounted in the directory, which therefore stays.
    const failure = downs.find((down) => down.status === "rejected");
    if (failure && !String(failure.reason).includes("there is no cluster")) throw failure.reason;
    await super.stop();
  }

  private reddwarf(command: string, name: string, flags: readonly string[] = []): string[] {
    return [...built("cli"), command, "--data-dir", this.dataDir(name), ...flags];
  }

  private async connect(): Promise<void> {
    const door = `127.0.0.1:${await this.control.expose(API_PORT)}`;
    const inside = readFileSync(join(this.dataDir("control"), "kubeconfig"), "utf8");
    writeFileSync(this.kubeconfig, inside.replace(`${this.control.address}:${API_PORT}`, door));
    // A further API server in that directory would put its own address in it.
    copyFileSync(join(this.dataDir("control"), "agent.kubeconfig"), join(this.directory, "agent.kubeconfig"));
    // The hosts' own addresses lead elsewhere from here.
    this.config = { ...(await loadKubeconfig(this.kubeconfig)), otherServers: undefined };
    this.client = new Client(this.config);
  }
}
