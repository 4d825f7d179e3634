import { StatusError } from "@reddwarf/core";
import type { Metrics } from "@reddwarf/daemon";
import { CONTROLLER, MASTERS_GROUP, nodeNameOf, SCHEDULER, type User } from "../auth/user";

export interface AllowanceFlags {
  readonly maxRequestsInflight: number;
  readonly maxWatchesPerUser: number;
}

/** How many of something each holder has, up to a limit. */
class Tally {
  total = 0;
  private readonly held = new Map<string, number>();

  of(holder: string): number {
    return this.held.get(holder) ?? 0;
  }

  /** Returns the function that gives it back. */
  take(holder: string): () => void {
    this.add(holder, 1);
    return () => this.add(holder, -1);
  }

  private add(holder: string, amount: number): void {
    const count = this.of(holder) + amount;
    this.total += amount;
    if (count > 0) this.held.set(holder, count);
    else this.held.delete(holder);
  }
}

/**
 * How much of the server one user can take. The control plane, the nodes and everyone else each have their own
 * places for requests, so none can lock another out.
 */
export class Allowances {
  private readonly controlPlane = new Tally();
  private readonly nodes = new Tally();
  private readonly others = new Tally();
  private readonly streams = new Tally();

  constructor(
    private readonly flags: AllowanceFlags,
    metrics: Metrics,
  ) {
    const inFlight = () => this.controlPlane.total + this.nodes.total + this.others.total;
    metrics.gauge("reddwarf_apiserver_requests_in_flight", "Requests being worked on.", inFlight);
    metrics.gauge("reddwarf_apiserver_streams", "Open watches, logs and sessions.", () => this.streams.total);
  }

  /** Throws 429, or returns the function to call when the request has been worked on. */
  beginRequest(user: User): () => void {
    const { maxRequestsInflight: max } = this.flags;
    const pool = isControlPlane(user) ? this.controlPlane : nodeNameOf(user) ? this.nodes : this.others;
    if (pool.total >= max) throw tooMany("too many requests are in flight");
    if (pool.of(user.username) >= max / 2 && !user.groups.includes(MASTERS_GROUP))
      throw tooMany(`${user.username} has too many requests in flight`);
    return pool.take(user.username);
  }

  /** Likewise, for an answer that goes on. */
  beginStream(user: User): () => void {
    const { maxWatchesPerUser: max } = this.flags;
    if (
      this.streams.of(user.username) >= max &&
      !user.groups.includes(MASTERS_GROUP) &&
      !isControlPlane(user)
    )
      throw tooMany(`${user.username} has ${max} watches, logs and sessions open, which is the limit`);
    return this.streams.take(user.username);
  }
}

function isControlPlane({ username }: User): boolean {
  return username === CONTROLLER.username || username === SCHEDULER.username;
}

function tooMany(why: string): StatusError {
  return new StatusError(429, "TooManyRequests", `${why}; try again`, { retryAfterSeconds: 1 });
}
