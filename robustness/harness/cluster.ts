import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type ClientConfig, loadKubeconfig, printKubeconfig } from "@reddwarf/client";
import { built, type TestHost, until } from "@reddwarf/testing";
import { RedisGroup } from "./redis-group";
import type { Service } from "./service";
import type { Site } from "./site";

export const PODS_PER_NODE_MAX = 6;
const API_PORT = 6443;

export const SETUPS = {
  single: { isReplicated: false, flags: [] },
  replicated: { isReplicated: true, flags: ["--redis-min-replicas", "1"] },
  /** Promises less than the checks ask, and so shows that they can fail. */
  unguarded: { isReplicated: true, flags: [] },
};

export type Setup = keyof typeof SETUPS;

/** Three hosts, each a node. `a` and `b` have the control plane. Redis is on `c`, or with a Sentinel on all three. */
export class Cluster {
  readonly apiservers: Service[] = [];
  readonly schedulers: Service[] = [];
  readonly controllers: Service[] = [];
  readonly agents: Service[] = [];
  /** The admin's way to each API server. It stays open while that host is cut off, as for a client on it. */
  readonly doors: ClientConfig[] = [];

  private constructor(
    readonly site: Site,
    readonly hosts: readonly TestHost[],
    readonly redis: RedisGroup,
    private readonly onCrash: (description: string) => void,
  ) {}

  static async start(site: Site, setup: Setup, onCrash: (description: string) => void): Promise<Cluster> {
    const { network } = site;
    const hosts = [
      await network.addHost("a"),
      await network.addHost("b"),
      await network.addHost("c"),
    ] as const;
    const [a, b, c] = hosts;
    const { isReplicated, flags } = SETUPS[setup];
    const cluster = new Cluster(
      site,
      hosts,
      await RedisGroup.start(site, isReplicated ? hosts : [c]),
      onCrash,
    );
    for (const host of [a, b]) await cluster.addApiserver(host, flags);
    for (const host of [a, b]) {
      cluster.schedulers.push(await cluster.addCandidate("scheduler", host));
      cluster.controllers.push(await cluster.addCandidate("controller", host));
    }
    for (const host of hosts) await cluster.addAgent(host);
    await cluster.started();
    return cluster;
  }

  async started(): Promise<void> {
    await until(() => {
      const late = this.site.services.filter(({ hasStarted }) => !hasStarted);
      if (late.length > 0) throw new Error(`${late.map(({ spec }) => spec.name).join(", ")} did not start`);
    }, 120_000);
  }

  private get firstDataDir(): string {
    return join(this.site.directory, "apiserver-a");
  }

  private async addApiserver(host: TestHost, flags: readonly string[]): Promise<void> {
    const name = `apiserver-${host.name}`;
    const disk = await this.site.addDisk(name);
    const filter = (path: string) => !path.endsWith(".sock");
    if (this.apiservers.length > 0) cpSync(this.firstDataDir, disk.path, { recursive: true, filter });
    const command = [
      ...built("apiserver"),
      ...["--data-dir", disk.path, "--bind", "0.0.0.0", "--advertise-address", host.address],
      // So small a log is trimmed under servers and watchers that were away.
      ...["--redis-url", this.redis.url, "--watch-log-bytes", "128Ki", ...flags],
      // Redis' disk is to fill only when that is the fault.
      ...["--history-max-bytes", "1Mi"],
    ];
    const service = this.site.run({
      name,
      host,
      disk,
      command,
      ready: /serving the API/,
      onCrash: this.onCrash,
    });
    this.apiservers.push(service);
    const [port] = await Promise.all([host.expose(API_PORT), this.started()]);
    const { ca, token } = await loadKubeconfig(join(disk.path, "kubeconfig"));
    this.doors.push({ server: `https://127.0.0.1:${port}`, ca, token });
  }

  private async addCandidate(daemon: "scheduler" | "controller", host: TestHost): Promise<Service> {
    const command = [...built(daemon), "--kubeconfig", await this.kubeconfig(daemon, host)];
    const ready = /leading|standing by/;
    return this.site.run({ name: `${daemon}-${host.name}`, host, command, ready, onCrash: this.onCrash });
  }

  private async addAgent(host: TestHost): Promise<void> {
    const name = `agent-${host.name}`;
    const disk = await this.site.addDisk(name);
    const command = [
      ...built("node-agent"),
      ...["--kubeconfig", await this.kubeconfig("agent", host), "--data-dir", disk.path],
      ...["--node-name", host.name, "--runtime", "simulated", "--pod-network", "loopback"],
      ...["--max-pods", String(PODS_PER_NODE_MAX)],
    ];
    this.agents.push(
      this.site.run({ name, host, disk, command, ready: /the node is ready/, onCrash: this.onCrash }),
    );
  }

  /** It names both API servers, and the host's own first. */
  private async kubeconfig(user: string, host: TestHost): Promise<string> {
    const servers = this.apiservers.map(({ spec }) => `https://${spec.host.address}:${API_PORT}`);
    const [server = "", ...otherServers] = host.name === "b" ? servers.toReversed() : servers;
    const config = await loadKubeconfig(join(this.firstDataDir, `${user}.kubeconfig`));
    const file = join(this.site.directory, `${user}-${host.name}.kubeconfig`);
    writeFileSync(file, printKubeconfig(user, { ...config, server, otherServers }));
    return file;
  }
}
