import { backoffMs, pause } from "@reddwarf/client";
import { Declined } from "./protocol";

interface BreakerParts {
  /** Whether the extender shows life. Never rejects. */
  readonly probe: () => Promise<boolean>;
  /** Told the cause when it opens, and nothing when it closes. */
  readonly onChange: (cause?: string) => void;
  readonly signal: AbortSignal;
}

/** Life is no proof of health, so a probe that succeeds only lets one call through, on trial. */
type State = "closed" | "open" | "half-open" | "on-trial" | "trial-overdue";

const FAILURES_TO_OPEN = 3;
const IN_FLIGHT_MAX = 16;
const PROBE_AFTER = { firstMs: 500, maxMs: 10_000 };
/** How long other calls wait to see how a trial ends. */
const TRIAL_WAIT_MS = 1000;

/** Limits the calls in flight to one extender, and fails calls at once while it is down. */
export class Breaker {
  private state: State = "closed";
  private cause = "";
  private failures = 0;
  private probes = 0;
  /** For each call in flight, what ends its caller's wait. */
  private readonly inFlight = new Set<(error: Error) => void>();
  private readonly waiting = new Set<() => void>();

  constructor(private readonly parts: BreakerParts) {}

  get isOpen(): boolean {
    return this.state === "open" || this.state === "trial-overdue";
  }

  async run<T>(call: () => Promise<T>): Promise<T> {
    while (this.mustWait()) await new Promise<void>((resume) => this.waiting.add(resume));
    if (this.isOpen) throw new Error(this.cause);
    return new Promise((resolve, reject) => {
      this.send(call, reject).then(resolve, reject);
    });
  }

  private async send<T>(call: () => Promise<T>, abandon: (error: Error) => void): Promise<T> {
    const overdue = this.state === "half-open" ? this.beginTrial() : undefined;
    this.inFlight.add(abandon);
    try {
      const result = await call();
      this.succeeded();
      return result;
    } catch (error) {
      if (error instanceof Declined) this.succeeded();
      else this.failed((error as Error).message, overdue !== undefined);
      throw error;
    } finally {
      clearTimeout(overdue);
      this.inFlight.delete(abandon);
      this.resume(1);
    }
  }

  private mustWait(): boolean {
    return this.state === "on-trial" || (this.state === "closed" && this.inFlight.size >= IN_FLIGHT_MAX);
  }

  private beginTrial(): NodeJS.Timeout {
    this.state = "on-trial";
    return setTimeout(() => {
      if (this.state === "on-trial") this.enter("trial-overdue");
    }, TRIAL_WAIT_MS);
  }

  private succeeded(): void {
    this.failures = 0;
    if (this.state === "closed") return;
    this.probes = 0;
    this.enter("closed");
    this.parts.onChange();
  }

  private failed(cause: string, wasTrial: boolean): void {
    const isClosed = this.state === "closed";
    if (isClosed ? ++this.failures < FAILURES_TO_OPEN : !wasTrial) return;
    this.cause = cause;
    this.enter("open");
    // A call that has only just begun would else cost its pod a time-out more.
    for (const abandon of this.inFlight) abandon(new Error(cause));
    if (isClosed) this.parts.onChange(cause);
    void this.probeUntilAlive();
  }

  private async probeUntilAlive(): Promise<void> {
    const { probe, signal } = this.parts;
    const isOpen = () => this.state === "open" && !signal.aborted;
    while (isOpen()) {
      await pause(backoffMs(PROBE_AFTER, ++this.probes), signal);
      if (isOpen() && (await probe()) && isOpen()) this.enter("half-open");
    }
  }

  private enter(state: State): void {
    this.state = state;
    this.resume(Infinity);
  }

  private resume(count: number): void {
    let left = count;
    for (const waiter of this.waiting) {
      if (left-- === 0) return;
      this.waiting.delete(waiter);
      waiter();
    }
  }
}
