import { EventEmitter, once } from "node:events";
import { pause, type SharedWatch, WorkQueue } from "@reddwarf/client";
import { type Ipv4Range, jsonEqual, type Node, Nodes, type Pod } from "@reddwarf/core";
import type { Forwarder, Peer } from "./forwarder";
import { LoopbackDoors } from "./loopback-doors";
import { peersAmong, trimNode } from "./peers";
import { type WishContext, Wishes } from "./wishes";

/** Changes that come closer together share a transaction. */
const UPDATE_GAP_MS = 25;
const CHECK_MS = 5000;
/** No pod waits longer for the host's rules, as it starts or as it stops. */
const PATIENCE_MS = 5000;
/** For the connections that are on their way to a pod, and for other nodes to hear what this one has heard. */
const LINGER_MS = { alone: 100, withPeers: 1000 };

export interface TrafficContext extends WishContext {
  readonly hasPods: () => boolean;
}

/** Keeps the host's forwarding in step with Services, host ports and the other nodes. */
export class Traffic {
  private readonly queue: WorkQueue;
  private readonly wishes: Wishes;
  private readonly nodes: SharedWatch<Node>;
  private readonly doors: LoopbackDoors;
  private readonly rounds = new EventEmitter().setMaxListeners(0);
  private range: Ipv4Range | undefined;
  /** The range for which the host is known to be set up. */
  private served: Ipv4Range | undefined;
  /** Undefined after a node has changed. */
  private peers: readonly Peer[] | undefined;
  private problems: ReadonlyMap<string, string> = new Map();
  /** Counts the changes that have been heard of, and those that the host has. */
  private readonly progress = { heard: 0, applied: -1 };

  constructor(
    private readonly forwarder: Forwarder,
    private readonly context: TrafficContext,
  ) {
    const { watchSet, node, logger, signal } = context;
    this.queue = new WorkQueue({
      concurrency: 1,
      signal,
      retry: { firstMs: 50, maxMs: 10_000 },
      work: (task) => (task === "check" ? this.check() : this.sync()),
      onError: (_, error, failures) => {
        this.served = undefined;
        logger[failures > 1 ? "warn" : "info"](
          { error: String(error) },
          "could not update the host's forwarding; retrying",
        );
      },
    });
    this.doors = new LoopbackDoors(node.address, context);
    this.wishes = new Wishes(context, () => this.schedule());
    this.nodes = watchSet.watchTrimmed(Nodes, {}, trimNode, { dropsManagedFields: true });
    this.nodes.subscribe(({ object, previous }) => {
      if (previous && jsonEqual([object.spec, object.status], [previous.spec, previous.status])) return;
      this.peers = undefined;
      this.schedule();
    });
    this.queue.addAfter("check", CHECK_MS);
  }

  /** The host has been set up for this range. */
  serve(range: Ipv4Range): void {
    this.range = range;
    this.peers = undefined;
    this.wishes.outdateApi();
  }

  /** The pod has its address. Resolves when its containers can use Services, and its host ports lead to it. */
  async admit(pod: Pod): Promise<void> {
    const hasPorts = this.wishes.outdatePod(pod);
    if (hasPorts || !this.served) await this.caughtUp();
  }

  release(uid: string): void {
    this.wishes.outdateUid(uid);
  }

  /** For a pod that is being deleted. Resolves when the Services that lead to it have turned to others. */
  async withdraw({ metadata: { uid } }: Pod): Promise<void> {
    const conditions = () =>
      this.wishes.slices.cache.list().flatMap((slice) =>
        // Kubernetes sends null for a slice without endpoints.
        ((slice.endpoints as typeof slice.endpoints | null) ?? [])
          .filter(({ targetRef }) => targetRef?.uid === uid)
          .map((endpoint) => endpoint.conditions ?? {}),
      );
    if (conditions().every(({ serving }) => serving === false)) return;
    await this.caughtUp(() => conditions().every(({ terminating }) => terminating));
    await pause(this.peers?.length === 0 ? LINGER_MS.alone : LINGER_MS.withPeers, this.context.signal);
  }

  /** Waits until the caches show something, and then until the host has all that they show. */
  private async caughtUp(isShown = () => true): Promise<void> {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const round = () => once(this.rounds, "done", { signal }).catch(() => undefined);
    while (!signal.aborted && !isShown()) await round();
    const { heard } = this.progress;
    while (!signal.aborted && this.progress.applied < heard) await round();
  }

  private schedule(): void {
    this.progress.heard++;
    this.queue.add("sync");
  }

  private async sync(): Promise<void> {
    const { range, wishes, forwarder } = this;
    // What an earlier agent has left is better than half a table.
    await Promise.all([wishes.synced, this.nodes.synced]);
    if (!range || this.context.signal.aborted) return;
    const { heard } = this.progress;
    await wishes.refresh(range);
    const changes = wishes.table.takeChanges();
    const needsRoutes = !this.peers || this.served !== range;
    const peers = (this.peers ??= peersAmong(this.nodes.cache.list(), range));
    await this.doors.update(changes);
    if (this.served !== range) await forwarder.reset({ range, peers, frontends: wishes.table.frontends });
    else if (changes.size > 0) await forwarder.update(changes);
    if (needsRoutes) await this.route(peers);
    wishes.report(forwarder.problems);
    this.served = range;
    this.progress.applied = heard;
    this.rounds.emit("done");
    if (changes.size > 0) await pause(UPDATE_GAP_MS, this.context.signal);
  }

  /** A node with no pod and no Service but the API's has nothing to lose, and stays idle. */
  private async check(): Promise<void> {
    this.queue.addAfter("check", CHECK_MS);
    const { peers = [], wishes, context } = this;
    if (!this.served) this.schedule();
    if (!this.served || (!context.hasPods() && wishes.table.frontends.size <= 1)) return;
    await this.doors.update(new Map());
    const isIntact = await this.forwarder.isIntact();
    wishes.report(this.forwarder.problems);
    if (isIntact) return peers.length > 0 ? this.route(peers) : undefined;
    context.logger.warn({}, "the host's forwarding rules were changed by someone else; restoring them");
    this.served = undefined;
    this.schedule();
  }

  private async route(peers: readonly Peer[]): Promise<void> {
    const { events, node } = this.context;
    const problems = await this.forwarder.route(peers);
    const self = this.nodes.cache.get(node.name);
    for (const [name, why] of problems) {
      const message = `No route to the pods of the node ${name}: ${why}`;
      if (self && this.problems.get(name) !== why)
        events.record(Nodes, self, { type: "Warning", reason: "NoRouteToPods", message });
    }
    this.problems = problems;
  }
}
