import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DURABLE, findProgram, run, type TestHost, until } from "@reddwarf/testing";
import type { Service } from "./service";
import type { Site } from "./site";

const NAME = "main";
const DOWN_AFTER_MS = 1000;
const FAILOVER_TIMEOUT_MS = 3000;

/** One Redis, or on several hosts a Redis and a Sentinel each. They are steered through sockets that no cut affects. */
export class RedisGroup {
  readonly servers: Service[] = [];
  readonly sentinels: Service[] = [];

  private constructor(private readonly site: Site) {}

  static async start(
    site: Site,
    [first, ...others]: readonly [TestHost, ...TestHost[]],
  ): Promise<RedisGroup> {
    const group = new RedisGroup(site);
    await group.addServer(first, []);
    await until(() => group.servers.every(({ hasStarted }) => hasStarted));
    for (const host of others) await group.addServer(host, [`replicaof ${first.address} 6379`]);
    await group.whole();
    if (others.length > 0) for (const host of [first, ...others]) group.addSentinel(host, first);
    await group.whole();
    return group;
  }

  get url(): string {
    const addresses = this.servers.map(({ spec }) => spec.host.address).join(",");
    return this.sentinels.length > 0 ? `redis+sentinel://${addresses}/${NAME}` : `redis://${addresses}`;
  }

  /** Resolves with the primary, once every replica follows it and every Sentinel sees just that. */
  whole(): Promise<Service> {
    return until(async () => {
      const infos = await Promise.all(this.servers.map((server) => this.call(server, "INFO", "replication")));
      const at = infos.findIndex((info) => info.includes("role:master"));
      const primary = this.servers[at];
      const linked = infos.filter((info) => info.includes("master_link_status:up"));
      const following = infos[at]?.match(/state=online,offset=[1-9]\d*,lag=[01]\b/g) ?? [];
      if (!primary || Math.min(linked.length, following.length) < this.servers.length - 1)
        throw new Error(`Redis is not whole:\n${infos.join("\n")}`);
      for (const sentinel of this.sentinels) await this.expectCalm(sentinel, primary);
      return primary;
    }, 120_000);
  }

  async forceFailover(sentinel: Service): Promise<void> {
    await until(async () => (await this.call(sentinel, "SENTINEL", "FAILOVER", NAME)).startsWith("OK"));
  }

  private async expectCalm(sentinel: Service, primary: Service): Promise<void> {
    const [facts, replicas] = await Promise.all([
      this.call(sentinel, "SENTINEL", "MASTER", NAME),
      this.call(sentinel, "SENTINEL", "REPLICAS", NAME),
    ]);
    const others = this.servers.length - 1;
    const expected = [
      `ip\n${primary.spec.host.address}\n`,
      "flags\nmaster\n",
      `num-other-sentinels\n${others}\n`,
    ];
    if (
      !expected.every((fact) => facts.includes(fact)) ||
      replicas.match(/flags\nslave\n/g)?.length !== others
    )
      throw new Error(`${sentinel.spec.name} is not calm:\n${facts}${replicas}`);
  }

  private async call({ spec }: Service, ...command: string[]): Promise<string> {
    const cli = [findProgram("redis-cli") ?? "redis-cli", "-s", this.socketOf(spec.name)];
    return (await run([...cli, ...command], { timeout: 5000 })).stdout;
  }

  private async addServer(host: TestHost, settings: readonly string[]): Promise<void> {
    const name = `redis-${host.name}`;
    const disk = await this.site.addDisk(name);
    const file = this.configure(name, [
      `dir ${JSON.stringify(disk.path)}`,
      "auto-aof-rewrite-min-size 4mb",
      "repl-diskless-sync-delay 0",
      "repl-ping-replica-period 1",
      ...settings,
    ]);
    const command = ["redis-server", file, ...DURABLE];
    this.servers.push(this.site.run({ name, host, disk, command, ready: /ready to accept connections/i }));
  }

  private addSentinel(host: TestHost, primary: TestHost): void {
    const name = `sentinel-${host.name}`;
    const file = this.configure(name, [
      `sentinel monitor ${NAME} ${primary.address} 6379 2`,
      `sentinel down-after-milliseconds ${NAME} ${DOWN_AFTER_MS}`,
      `sentinel failover-timeout ${NAME} ${FAILOVER_TIMEOUT_MS}`,
    ]);
    const command = ["redis-server", file, "--sentinel"];
    this.sentinels.push(this.site.run({ name, host, command, ready: /\+monitor/ }));
  }

  /** Settings go in a file, where Sentinel rewrites them at a failover. */
  private configure(name: string, settings: readonly string[]): string {
    const file = join(this.site.directory, `${name}.conf`);
    const common = ["bind 0.0.0.0", "protected-mode no", `unixsocket ${JSON.stringify(this.socketOf(name))}`];
    writeFileSync(file, [...common, ...settings, ""].join("\n"));
    return file;
  }

  private socketOf(name: string): string {
    return join(this.site.directory, `${name}.sock`);
  }
}
