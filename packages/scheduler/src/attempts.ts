import { backoffMs, pause } from "@reddwarf/client";
import type { Pod } from "@reddwarf/core";
import type { Binder } from "./binder";
import type { Reporter } from "./reporter";

interface AttemptsParts {
  readonly binder: Pick<Binder, "bind">;
  readonly reporter: Pick<Reporter, "bound" | "failed">;
  readonly signal: AbortSignal;
  /** Frees the room that was held for a pod. */
  readonly release: (uid: string) => void;
  readonly enqueue: (pod: Pod) => void;
}

/** What must be done before a pod is bound. It resolves with the cause if it failed. */
export type Preparation = (signal: AbortSignal) => Promise<string | undefined>;

interface Attempt {
  pod: Pod;
  readonly preparing?: AbortController;
}

const RETRY = { firstMs: 200, maxMs: 10_000 };

/** The pods that have left the queue, and that the watch does not yet show as bound. */
export class Attempts {
  private readonly current = new Map<string, Attempt>();
  private readonly failures = new Map<string, number>();

  constructor(private readonly parts: AttemptsParts) {}

  get size(): number {
    return this.current.size;
  }

  /** Whether the pod is one of these. */
  update(pod: Pod): boolean {
    const attempt = this.current.get(pod.metadata.uid);
    if (attempt) attempt.pod = pod;
    return attempt !== undefined;
  }

  end(uid: string): void {
    this.current.get(uid)?.preparing?.abort();
    this.current.delete(uid);
    this.failures.delete(uid);
  }

  async bind(pod: Pod, nodeName: string, prepare?: Preparation): Promise<void> {
    const { binder, reporter, release } = this.parts;
    const attempt: Attempt = { pod, preparing: prepare && new AbortController() };
    this.current.set(pod.metadata.uid, attempt);
    let cause = attempt.preparing && (await prepare?.(attempt.preparing.signal));
    if (cause === undefined && this.isCurrent(attempt)) {
      const outcome = await binder.bind(pod, nodeName);
      if (outcome.kind === "bound") reporter.bound(pod, nodeName);
      if (outcome.kind === "failed") cause = outcome.cause;
    }
    // Unless it surely failed, the room stays held until the watch shows what became of the pod.
    if (cause === undefined || !this.isCurrent(attempt)) return;
    release(pod.metadata.uid);
    await this.retryLater(attempt.pod, `binding to ${nodeName} failed: ${cause}`);
  }

  retryLater(pod: Pod, message: string): Promise<void> {
    this.parts.reporter.failed(pod, message);
    return this.backOff(pod);
  }

  async backOff(pod: Pod): Promise<void> {
    const { uid } = pod.metadata;
    const failures = (this.failures.get(uid) ?? 0) + 1;
    this.failures.set(uid, failures);
    await this.holdFor(pod, pause(backoffMs(RETRY, failures), this.parts.signal));
  }

  /** Keeps a pod out of the queue until `work` is done. If it then still needs a node, it returns and `next` runs. */
  async holdFor<T>(pod: Pod, work: Promise<T>, next?: (result: T) => void): Promise<void> {
    const { uid } = pod.metadata;
    const attempt = { pod };
    this.current.set(uid, attempt);
    const result = await work;
    if (!this.isCurrent(attempt) || this.parts.signal.aborted) return;
    this.current.delete(uid);
    this.parts.enqueue(attempt.pod);
    next?.(result);
  }

  private isCurrent(attempt: Attempt): boolean {
    return this.current.get(attempt.pod.metadata.uid) === attempt;
  }
}
