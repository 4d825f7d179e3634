import { pause } from "@reddwarf/client";
import type { Logger } from "@reddwarf/daemon";
import type { Redis } from "ioredis";
import type { RedisAccess } from "./access";
import type { SentinelsSeen } from "./replication";
import { NEWS_MS, Sentinels } from "./sentinels";
import { Session } from "./session";
import { readRedisUrl } from "./url";

const SENTINEL_POLL_MS = 250;
const DOUBT_POLL_MS = 50;
const DOUBT_MS_MAX = NEWS_MS + 500;

/** The way to whichever Redis is the primary now. */
export class Primary {
  private readonly sentinels: Sentinels | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly access: RedisAccess & { readonly allowDataLoss: boolean },
    private readonly logger: Logger,
  ) {
    const { sentinels } = readRedisUrl(access.url);
    this.sentinels = sentinels && new Sentinels(sentinels, access, logger);
  }

  get canFailOver(): boolean {
    return this.sentinels !== undefined;
  }

  get sentinelsSeen(): SentinelsSeen | undefined {
    return this.sentinels?.seen;
  }

  async connect(): Promise<Session> {
    const { access, sentinels } = this;
    const url = (await sentinels?.primary()) ?? access.url;
    const session = await Session.open({ ...access, url }, access.allowDataLoss, this.logger);
    if (this.closing.signal.aborted) session.end("the store is closed");
    if (sentinels) void this.endWhenDeposed(session, sentinels);
    return session;
  }

  /**
   * Whether what `count` replicas have confirmed on `connection` will outlive a failover. Once one has begun, that
   * takes them all: one may have been promoted without it, while the others still follow the old primary.
   */
  async willKeep(session: Session, connection: Redis, count: number): Promise<boolean> {
    const { sentinels } = this;
    if (!sentinels) return true;
    const deadline = performance.now() + DOUBT_MS_MAX;
    while (count < sentinels.replicaCount && !(await sentinels.vouchFor(session.url))) {
      if (performance.now() > deadline) return false;
      count = await connection.wait(sentinels.replicaCount, DOUBT_POLL_MS).catch(session.fail);
    }
    return true;
  }

  close(): void {
    this.closing.abort();
    this.sentinels?.close();
  }

  /** A primary that the Sentinels can't reach doesn't know that it has been replaced. */
  private async endWhenDeposed(session: Session, sentinels: Sentinels): Promise<void> {
    const isOver = () => !session.isOpen || this.closing.signal.aborted;
    for (;;) {
      await pause(SENTINEL_POLL_MS, this.closing.signal);
      if (isOver()) return;
      const named = await sentinels.primary().catch(() => session.url);
      if (named !== session.url) session.end("the Sentinels have chosen another primary");
    }
  }
}
