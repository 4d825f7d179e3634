import { randomUUID } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import { findProgram, scratchDirectory } from "./host";
import { Program, run } from "./program";

export const DURABLE = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""];

export interface TestRedis {
  readonly url: string;
  /** Keeps this test's keys apart from others' in the same Redis. */
  readonly prefix: string;
  stop(): Promise<void>;
}

/** A real Redis: the one at REDIS_URL, else a container where a Docker engine answers, else a local process. */
export async function startRedis(): Promise<TestRedis> {
  if (process.env.REDIS_URL) return borrowed(process.env.REDIS_URL);
  return (await dockerHasRedis()) ? inContainer() : LocalRedis.start();
}

/** A redis-server of the test's own, which it may kill, restart or configure badly. */
export class LocalRedis implements TestRedis {
  readonly directory = scratchDirectory();
  readonly url = `unix://${join(this.directory, "redis.sock")}`;
  readonly prefix = "test";
  private server: Program | undefined;

  private constructor(private readonly settings: readonly string[]) {}

  static async start(settings: readonly string[] = []): Promise<LocalRedis> {
    const redis = new LocalRedis(settings);
    await redis.restart();
    return redis;
  }

  async kill(): Promise<void> {
    await this.server?.stop("SIGKILL");
  }

  async restart(): Promise<void> {
    await this.kill();
    const address = [
      "--port",
      "0",
      "--unixsocket",
      join(this.directory, "redis.sock"),
      "--dir",
      this.directory,
    ];
    this.server = new Program([
      findProgram("redis-server") ?? "redis-server",
      ...address,
      ...DURABLE,
      ...this.settings,
    ]);
    await this.server.printed(/ready to accept connections/i);
  }

  async stop(): Promise<void> {
    await this.kill();
    rmSync(this.directory, { recursive: true, force: true });
  }
}

function borrowed(url: string): TestRedis {
  const prefix = `test-${randomUUID()}`;
  const stop = async () => {
    const redis = new Redis(url.replace(/^unix:\/\//, ""));
    const keys = await redis.keys(`{${prefix}}:*`);
    if (keys.length > 0) await redis.del(keys);
    redis.disconnect();
  };
  return { url, prefix, stop };
}

const IMAGE = "redis:7";

/** The image must be there already, since tests never contact a registry. */
async function dockerHasRedis(): Promise<boolean> {
  const docker = findProgram("docker");
  if (!docker || !(process.env.DOCKER_HOST ?? existsSync("/var/run/docker.sock"))) return false;
  return (await run([docker, "image", "inspect", IMAGE])).code === 0;
}

async function inContainer(): Promise<TestRedis> {
  // The reaper is one more image to pull.
  process.env.TESTCONTAINERS_RYUK_DISABLED = "true";
  const { GenericContainer } = await import("testcontainers");
  const container = await new GenericContainer(IMAGE)
    .withCommand(["redis-server", ...DURABLE])
    .withExposedPorts(6379)
    .start();
  const stop = async () => {
    await container.stop();
  };
  return { url: `redis://${container.getHost()}:${container.getMappedPort(6379)}`, prefix: "test", stop };
}
