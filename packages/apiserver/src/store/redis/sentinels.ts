import { type Logger, UserError } from "@reddwarf/daemon";
import type { Redis } from "ioredis";
import type { RedisAccess } from "./access";
import { connectRedis } from "./connection";
import type { SentinelAddress } from "./url";

const PATIENCE = { connectTimeout: 1000, commandTimeout: 1000, enableReadyCheck: false };

interface Opinion {
  readonly place: string;
  /** Rises with each failover. */
  readonly epoch: number;
}

/** Finds the primary. It takes a majority, since a Sentinel that is cut off still names the one that was deposed. */
export class Sentinels {
  private readonly connections = new Map<string, Promise<Redis>>();

  constructor(
    private readonly address: SentinelAddress,
    private readonly access: RedisAccess,
    private readonly logger: Logger,
  ) {}

  /** Resolves with its URL. */
  async primary(): Promise<string> {
    const { places, serverAt } = this.address;
    const answers = await Promise.allSettled(places.map((place) => this.ask(place)));
    const opinions = answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : []));
    const [latest] = opinions.sort((a, b) => b.epoch - a.epoch);
    if (latest && opinions.length > places.length / 2) return serverAt(latest.place);
    const causes = answers.flatMap((answer) =>
      answer.status === "rejected" ? (answer.reason as Error).message : [],
    );
    throw new UserError(
      `only ${opinions.length} of ${places.length} Sentinels name the primary: ${causes.join("; ")}`,
    );
  }

  close(): void {
    for (const place of this.connections.keys()) this.hangUp(place);
  }

  private async ask(place: string): Promise<Opinion> {
    const { primaryName } = this.address;
    const connecting = this.connections.get(place) ?? this.connect(place);
    this.connections.set(place, connecting);
    try {
      const sentinel = await connecting;
      // During a failover the first already names the new primary, and the second has its epoch.
      const [[host, port], facts] = (await Promise.all([
        sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", primaryName),
        sentinel.call("SENTINEL", "MASTER", primaryName),
      ])) as [[string, string], string[]];
      const epoch = Number(facts[facts.indexOf("config-epoch") + 1]);
      return { place: `${host.includes(":") ? `[${host}]` : host}:${port}`, epoch };
    } catch (error) {
      this.hangUp(place);
      throw error instanceof UserError ? error : new Error(`${place}: ${(error as Error).message}`);
    }
  }

  /** A Sentinel that wants a password gets the primary's. */
  private async connect(place: string): Promise<Redis> {
    const { sentinelAt, serverAt } = this.address;
    const sentinel = await connectRedis(
      { url: sentinelAt(place), tls: this.access.tls },
      this.logger,
      PATIENCE,
    );
    const { username, password: inUrl } = new URL(serverAt(place));
    const { password = decodeURIComponent(inUrl) } = this.access;
    try {
      await sentinel.ping().catch((error: unknown) => {
        if (!password || !String(error).includes("NOAUTH")) throw error;
        return sentinel.auth(decodeURIComponent(username) || "default", password);
      });
      return sentinel;
    } catch (error) {
      sentinel.disconnect();
      throw error;
    }
  }

  private hangUp(place: string): void {
    this.connections.get(place)?.then(
      (sentinel) => sentinel.disconnect(),
      () => undefined,
    );
    this.connections.delete(place);
  }
}
