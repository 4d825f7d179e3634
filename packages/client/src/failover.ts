import { pause } from "./backoff";

const CHECK_INTERVAL_MS = 1000;
/** How long a server has to say that it is ready, before the others are asked too. */
const HEAD_START_MS = 1500;
const CHECK_MS_MAX = 4000;

export interface FailoverHooks {
  /** Rejects unless the server is ready. */
  probe(server: string, signal: AbortSignal): Promise<void>;
  /** Whether a request or a watch is waiting on a server. */
  isWaiting(): boolean;
  onLeave(): void;
}

/**
 * Which of a cluster's API servers is in use. One is left only for another that says it is ready first, so neither a
 * slow request nor an outage of them all moves anything.
 */
export class Failover {
  current = "";
  private servers: readonly string[] = [];
  private wasHeard = false;
  private checking: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly closing = new AbortController();

  constructor(private readonly hooks: FailoverHooks) {}

  get size(): number {
    return this.servers.length;
  }

  use(servers: readonly [string, ...string[]]): void {
    this.servers = [...new Set(servers)];
    if (!servers.includes(this.current)) this.moveTo(servers[0]);
    clearInterval(this.timer);
    if (this.size > 1) this.timer = setInterval(() => this.tick(), CHECK_INTERVAL_MS).unref();
  }

  /** The server in use has just done its job, and needs no check. */
  heard(): void {
    this.wasHeard = true;
  }

  /** Resolves with whether another server is now in use. */
  async suspect(server: string): Promise<boolean> {
    if (server === this.current && this.size > 1)
      await (this.checking ??= this.check(server).finally(() => (this.checking = undefined)));
    return server !== this.current;
  }

  close(): void {
    clearInterval(this.timer);
    this.closing.abort();
  }

  /** A watch is silent both when nothing changes and when its server has lost the store, so the server is asked. */
  private tick(): void {
    if (!this.wasHeard && this.hooks.isWaiting()) void this.suspect(this.current);
    this.wasHeard = false;
  }

  private async check(server: string): Promise<void> {
    if (this.closing.signal.aborted) return;
    const over = new AbortController();
    const { signal } = over;
    const end = () => over.abort();
    const deadline = setTimeout(end, CHECK_MS_MAX);
    this.closing.signal.addEventListener("abort", end);
    const ask = (candidate: string) => this.hooks.probe(candidate, signal).then(() => candidate);
    const own = ask(server);
    const others = Promise.race([own, pause(HEAD_START_MS, signal)])
      .catch(() => undefined)
      .then((ready) => ready ?? Promise.any(this.servers.filter((other) => other !== server).map(ask)));
    const chosen = await Promise.any([own, others]).catch(() => server);
    end();
    clearTimeout(deadline);
    this.closing.signal.removeEventListener("abort", end);
    if (this.current === server && chosen !== server && this.servers.includes(chosen)) this.moveTo(chosen);
  }

  private moveTo(server: string): void {
    this.current = server;
    this.hooks.onLeave();
  }
}
