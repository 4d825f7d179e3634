import { WorkQueue } from "@reddwarf/client";
import { isConflict, isNotFound, isPodFinished, jsonEqual, type Pod, Pods } from "@reddwarf/core";
import type { PodContext } from "./context";
import { podStatus } from "./status";
import type { PodWorker } from "./worker";

/** Most pods run sooner than this, and then one write says all. */
const QUIET_START_MS = 500;

/** Writes the status of pods, and the last delete of those that are cleaned up. */
export class StatusReporter {
  readonly stopped: Promise<void>;
  private readonly queue: WorkQueue;
  /** Versions that the server has moved on from. The watch will bring the next, and that is reported on. */
  private readonly outdated = new WeakSet<Pod>();

  constructor(
    private readonly context: PodContext,
    workerOf: (uid: string) => PodWorker | undefined,
  ) {
    this.queue = new WorkQueue({
      concurrency: 16,
      signal: context.signal,
      retry: { firstMs: 100, maxMs: 3000 },
      work: async (uid) => {
        const worker = workerOf(uid);
        if (!worker || worker.state.isGone || this.outdated.has(worker.pod)) return;
        const { pod } = worker;
        await this.write(worker).catch((error: unknown) => {
          if (!isConflict(error) && !isNotFound(error)) throw error;
          this.outdated.add(pod);
        });
      },
      onError: (uid, error) => {
        context.logger.warn({ uid, error: String(error) }, "could not report a pod's status; retrying");
      },
    });
    this.stopped = this.queue.stopped;
  }

  report(uid: string): void {
    this.queue.add(uid);
  }

  private async write({ pod, state, quietSinceMs }: PodWorker): Promise<void> {
    const { client, node } = this.context;
    const now = Date.now();
    const status = podStatus(pod, state, node.address, now);
    const quietMs = quietSinceMs + QUIET_START_MS - now;
    if (status.phase === "Pending" && !pod.status.startTime && quietMs > 0) {
      this.queue.addAfter(pod.metadata.uid, quietMs);
      return;
    }
    // The last word on a finished pod stands, even if a later agent knows less of it.
    const isFinal = isPodFinished(pod) && state.sandbox === "absent";
    if (!isFinal && !jsonEqual(status, pod.status)) {
      const { metadata } = await client.updateStatus(Pods, { ...pod, status });
      if (metadata.resourceVersion !== pod.metadata.resourceVersion) this.outdated.add(pod);
    }
    const isCleanedUp = state.sandbox === "removed" && isPodFinished({ ...pod, status });
    if (isCleanedUp && pod.metadata.deletionGracePeriodSeconds !== 0) {
      await client.delete(Pods, pod.metadata, { gracePeriodSeconds: 0 });
    }
  }
}
