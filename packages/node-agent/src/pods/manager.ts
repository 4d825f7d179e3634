import { isPodFinished, keyOf, type ObjectRef, type Pod, Pods, type ResourceEvent } from "@reddwarf/core";
import { type SharedWatch, WorkQueue } from "@reddwarf/client";
import type { Sandbox } from "../runtimes/runtime";
import { Admission } from "./admission";
import type { PodContext } from "./context";
import { StatusReporter } from "./reporter";
import { PodWorker } from "./worker";

/** Keeps a worker for each pod that is bound to this node, or that still has something on it. */
export class PodManager {
  /** Resolves after the signal. The pods run on. */
  readonly stopped: Promise<void>;
  private readonly workers = new Map<string, PodWorker>();
  private readonly admission: Admission;
  private readonly reporter: StatusReporter;
  private readonly orphanRemovals: WorkQueue;

  private constructor(
    private readonly context: PodContext,
    private readonly watch: SharedWatch<Pod>,
    /** By pod uid, the sandboxes that no worker has taken over. */
    private readonly unclaimed: Map<string, Sandbox>,
  ) {
    const { logger, signal } = context;
    this.admission = new Admission(context);
    this.reporter = new StatusReporter(context, (uid) => this.workers.get(uid));
    this.orphanRemovals = new WorkQueue({
      concurrency: 8,
      signal,
      retry: { firstMs: 500, maxMs: 30_000 },
      work: (uid) => this.removeOrphan(uid),
      onError: (uid, error) => logger.warn({ uid, error: String(error) }, "could not remove a pod; retrying"),
    });
    this.stopped = Promise.all([this.reporter.stopped, this.orphanRemovals.stopped]).then(() => {
      for (const worker of this.workers.values()) worker.letGo();
    });
  }

  /** Adopts what runs, and removes what belongs to no pod. */
  static async start(context: PodContext): Promise<PodManager> {
    const { watchSet, runtime, node, provisions, images, signal } = context;
    const watch = watchSet.watch(Pods, { fieldSelector: `spec.nodeName=${node.name}` });
    const [sandboxes] = await Promise.all([runtime.recover(), watch.synced]);
    // A watch that was stopped is empty, and would make every pod look like an orphan.
    signal.throwIfAborted();
    const found = new Map(sandboxes.map((sandbox) => [sandbox.spec.uid, sandbox]));
    const uids = new Set([...found.keys(), ...watch.cache.list().map(({ metadata }) => metadata.uid)]);
    for (const holder of [...provisions, images]) await holder.releaseAllBut(uids);

    const manager = new PodManager(context, watch, found);
    manager.follow();
    return manager;
  }

  get size(): number {
    return this.workers.size;
  }

  find(ref: ObjectRef): PodWorker | undefined {
    const pod = this.watch.cache.get(keyOf(ref));
    return pod && this.workers.get(pod.metadata.uid);
  }

  list(): PodWorker[] {
    return [...this.workers.values()];
  }

  private follow(): void {
    // Those that were admitted before keep their room, and the rest get theirs in order of age.
    const rank = (pod: Pod) => `${this.wasAdmitted(pod) ? 0 : 1} ${pod.metadata.creationTimestamp}`;
    for (const pod of this.watch.cache.list().sort((a, b) => (rank(a) < rank(b) ? -1 : 1))) this.add(pod);
    this.watch.subscribe((event) => this.handle(event));
    for (const uid of this.unclaimed.keys()) this.orphanRemovals.add(uid);
  }

  private handle({ type, object: pod }: ResourceEvent<Pod>): void {
    const { uid } = pod.metadata;
    const worker = this.workers.get(uid);
    // Just when the scheduler counts the room as free.
    if (type === "DELETED" || isPodFinished(pod)) this.admission.giveBack(uid);
    if (worker) worker.update(pod, type === "DELETED");
    else if (type !== "DELETED") this.add(pod);
  }

  private wasAdmitted(pod: Pod): boolean {
    return this.unclaimed.has(pod.metadata.uid) || pod.status.startTime !== undefined;
  }

  private add(pod: Pod): void {
    const { uid, deletionTimestamp } = pod.metadata;
    const isNew = !this.wasAdmitted(pod) && !isPodFinished(pod) && !deletionTimestamp;
    const refusal = isNew ? this.admission.refusalOf(pod) : undefined;
    if (!refusal && !isPodFinished(pod)) this.admission.take(pod);
    const worker = new PodWorker(pod, this.context, {
      sandbox: this.unclaimed.get(uid),
      refusal,
      onChange: () => this.reporter.report(uid),
      onDone: () => this.workers.delete(uid),
    });
    this.unclaimed.delete(uid);
    this.workers.set(uid, worker);
  }

  private async removeOrphan(uid: string): Promise<void> {
    await this.unclaimed.get(uid)?.destroy();
    for (const provision of this.context.provisions.toReversed()) await provision.release(uid);
    await this.context.images.release(uid);
    this.unclaimed.delete(uid);
  }
}
