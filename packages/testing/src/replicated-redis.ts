import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import { findProgram, freePort, scratchDirectory } from "./host";
import { Program } from "./program";
import { DURABLE, type TestRedis } from "./redis";
import { until } from "./until";

const PASSWORD = "s3cret";
const NAME = "main";

/** A server or a Sentinel, which keeps its port and its files when it is killed and started again. */
export class RedisMember {
  program!: Program;

  constructor(
    readonly port: number,
    private readonly args: readonly string[],
  ) {}

  get url(): string {
    return `redis://:${PASSWORD}@127.0.0.1:${this.port}`;
  }

  async start(): Promise<void> {
    this.program = new Program([findProgram("redis-server") ?? "redis-server", ...this.args]);
    await until(() => this.call("PING"));
  }

  async kill(): Promise<void> {
    await this.program.stop("SIGKILL");
  }

  async call(command: string, ...args: string[]): Promise<unknown> {
    const redis = new Redis(this.url, {
      protocol: 2,
      retryStrategy: () => null,
      commandTimeout: 2000,
      disconnectTimeout: 0,
    });
    redis.on("error", () => undefined);
    try {
      return await redis.call(command, ...args);
    } finally {
      redis.disconnect();
    }
  }
}

/** A primary, its replicas and their Sentinels, on loopback and behind a password. */
export class ReplicatedRedis implements TestRedis {
  readonly prefix = "test";
  /** The first begins as the primary. */
  readonly servers: RedisMember[] = [];
  readonly sentinels: RedisMember[] = [];
  private readonly directory = scratchDirectory();

  static async start({ replicas = 2, sentinels = 3, downAfterMs = 1000 } = {}): Promise<ReplicatedRedis> {
    const redis = new ReplicatedRedis();
    try {
      const settings = [`masterauth ${PASSWORD}`, "repl-diskless-sync-delay 0"];
      const first = await redis.add(redis.servers, settings, DURABLE);
      const primary = `127.0.0.1 ${first.port}`;
      for (let n = 0; n < replicas; n++)
        await redis.add(redis.servers, [...settings, `replicaof ${primary}`], DURABLE);
      await until(async () => String(await first.call("INFO")).split("state=online").length > replicas);
      const watching = [
        `sentinel monitor ${NAME} ${primary} ${Math.floor(sentinels / 2) + 1}`,
        `sentinel auth-pass ${NAME} ${PASSWORD}`,
        `sentinel down-after-milliseconds ${NAME} ${downAfterMs}`,
        `sentinel failover-timeout ${NAME} ${downAfterMs * 3}`,
      ];
      for (let n = 0; n < sentinels; n++) await redis.add(redis.sentinels, watching, ["--sentinel"]);
      const acquainted = `slaves=${replicas},sentinels=${sentinels}`;
      for (const sentinel of redis.sentinels)
        await until(async () => String(await sentinel.call("INFO")).includes(acquainted));
      return redis;
    } catch (error) {
      await redis.stop();
      throw error;
    }
  }

  get url(): string {
    const places = this.sentinels.map(({ port }) => `127.0.0.1:${port}`);
    return `redis+sentinel://:${PASSWORD}@${places.join(",")}/${NAME}`;
  }

  /** As the first Sentinel that answers has it. */
  async primary(): Promise<RedisMember | undefined> {
    const asking = this.sentinels.map((sentinel) =>
      sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME),
    );
    const [, port] = (await Promise.any(asking)) as [string, string];
    return this.servers.find((server) => server.port === Number(port));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.sentinels, ...this.servers].map((member) => member.kill()));
    rmSync(this.directory, { recursive: true, force: true });
  }

  /** Settings go in a file, where Sentinel rewrites them at a failover. */
  private async add(group: RedisMember[], settings: readonly string[], flags: readonly string[]) {
    const port = await freePort();
    const directory = join(this.directory, String(port));
    mkdirSync(directory);
    const common = [
      "bind 127.0.0.1",
      `port ${port}`,
      `dir ${JSON.stringify(directory)}`,
      `requirepass ${PASSWORD}`,
    ];
    writeFileSync(join(directory, "redis.conf"), [...common, ...settings, ""].join("\n"));
    const member = new RedisMember(port, [join(directory, "redis.conf"), ...flags]);
    group.push(member);
    await member.start();
    return member;
  }
}
