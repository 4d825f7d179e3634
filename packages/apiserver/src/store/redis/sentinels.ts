import { type Logger, UserError } from "@reddwarf/daemon";
import type { Redis } from "ioredis";
import type { RedisAccess } from "./access";
import { connectRedis } from "./connection";
import type { SentinelsSeen } from "./replication";
import type { SentinelAddress } from "./url";

const PATIENCE = { connectTimeout: 1000, commandTimeout: 1000, enableReadyCheck: false };

/** Time enough for a Sentinel that we can't hear to tell the others of a failover, which it does every 2 s. */
export const NEWS_MS = 3000;

interface Opinion {
  /** The primary's URL. */
  readonly named: string;
  /** Rises with each failover. */
  readonly epoch: number;
  /** The URL of a primary that it is replacing, or is ready to. */
  readonly deposing: string | undefined;
  readonly replicaCount: number;
}

/** Finds the primary. It takes a majority, since a Sentinel that is cut off still names the one that was deposed. */
export class Sentinels {
  /** How many replicas a failover can choose from. */
  replicaCount = Infinity;
  private readonly connections = new Map<string, Promise<Redis>>();
  /** Those that failed to answer when last asked, and why. Nobody waits for them. */
  private readonly silent = new Map<string, string>();
  /** A majority has answered in every round between these times. */
  private contact = { sinceMs: Infinity, untilMs: -Infinity };
  /** By URL, when a Sentinel was last found deposing it. */
  private readonly doubtedAtMs = new Map<string, number>();

  constructor(
    private readonly address: SentinelAddress,
    private readonly access: RedisAccess,
    private readonly logger: Logger,
  ) {}

  get seen(): SentinelsSeen {
    return { replicaCount: this.replicaCount, silent: [...this.silent.keys()] };
  }

  /** Resolves with its URL. */
  async primary(): Promise<string> {
    const { places } = this.address;
    const opinions = await this.poll(places);
    const [latest] = opinions;
    if (latest && this.isMajority(opinions)) return latest.named;
    const causes = places.flatMap((place) => this.silent.get(place) ?? []).join("; ");
    throw new UserError(`only ${opinions.length} of ${places.length} Sentinels name the primary: ${causes}`);
  }

  /** Whether, at some moment after this call, no failover away from `url` had begun. */
  async vouchFor(url: string): Promise<boolean> {
    const { places } = this.address;
    const opinions = await this.poll(places.filter((place) => !this.silent.has(place)));
    const isDeposed = opinions[0]?.named !== url || opinions.some(({ deposing }) => deposing === url);
    if (isDeposed || !this.isMajority(opinions)) return false;
    // At first only the Sentinel that leads a failover knows of it, and that may be a silent one.
    const calmSinceMs = Math.max(this.contact.sinceMs, this.doubtedAtMs.get(url) ?? -Infinity);
    return opinions.length === places.length || performance.now() - calmSinceMs >= NEWS_MS;
  }

  close(): void {
    for (const place of this.connections.keys()) this.hangUp(place);
  }

  private isMajority(opinions: readonly Opinion[]): boolean {
    return opinions.length > this.address.places.length / 2;
  }

  /** Resolves with the answers, the latest epoch first. */
  private async poll(places: readonly string[]): Promise<Opinion[]> {
    const opinions: Opinion[] = [];
    const hear = (place: string) =>
      this.ask(place).then(
        (opinion) => {
          this.silent.delete(place);
          opinions.push(opinion);
        },
        (error: unknown) => void this.silent.set(place, (error as Error).message),
      );
    const unlikely = places.filter((place) => this.silent.has(place)).map(hear);
    await Promise.all(places.filter((place) => !this.silent.has(place)).map(hear));
    if (!this.isMajority(opinions)) await Promise.all(unlikely);
    const sorted = opinions.toSorted((a, b) => b.epoch - a.epoch);
    this.takeNote(sorted);
    return sorted;
  }

  private takeNote(opinions: readonly Opinion[]): void {
    const nowMs = performance.now();
    for (const { deposing } of opinions) if (deposing) this.doubtedAtMs.set(deposing, nowMs);
    const isHeard = this.isMajority(opinions);
    if (isHeard) this.replicaCount = Math.max(...opinions.map(({ replicaCount }) => replicaCount));
    const isUnbroken = nowMs - this.contact.untilMs < NEWS_MS;
    this.contact = {
      sinceMs: isUnbroken ? this.contact.sinceMs : nowMs,
      untilMs: isHeard ? nowMs : -Infinity,
    };
  }

  private async ask(place: string): Promise<Opinion> {
    const { primaryName, serverAt } = this.address;
    const urlOf = (host: string, port: string) =>
      serverAt(`${host.includes(":") ? `[${host}]` : host}:${port}`);
    const connecting = this.connections.get(place) ?? this.connect(place);
    this.connections.set(place, connecting);
    try {
      const sentinel = await connecting;
      // During a failover the first already names the new primary, and the second has its epoch.
      const [[host, port], facts] = (await Promise.all([
        sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", primaryName),
        sentinel.call("SENTINEL", "MASTER", primaryName),
      ])) as [[string, string], string[]];
      const fact = (name: string) => facts[facts.indexOf(name) + 1] ?? "";
      const isDeposing = /o_down|failover_in_progress/.test(fact("flags"));
      return {
        named: urlOf(host, port),
        epoch: Number(fact("config-epoch")),
        deposing: isDeposing ? urlOf(fact("ip"), fact("port")) : undefined,
        replicaCount: Number(fact("num-slaves")),
      };
    } catch (error) {
      if (this.connections.get(place) === connecting) this.hangUp(place);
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
