import {
  type ControllerContext,
  ignoreNotFound,
  type Outcome,
  runController,
  trigger,
} from "@reddwarf/client";
import { FLEET_LABEL, type Node, Nodes, podRangeOf, type ResourceEvent } from "@reddwarf/core";
import type { ControllerOptions } from "../options";
import { RangePool } from "./pool";

/** A flood of nodes beyond the last range must not bring a flood of Events. */
const EVENT_INTERVAL_MS = 200;

/** Gives each node a part of `--pod-cidr`. The Nodes are the only record of who has which. */
export function runPodRanges(context: ControllerContext, { podCidr }: ControllerOptions): Promise<void> {
  const ranges = new Ranges(new RangePool(podCidr), context);
  return runController(
    {
      name: "pod-ranges",
      for: Nodes,
      watches: [trigger(Nodes, (event) => ranges.observe(event))],
      reconcile: async (node) => (node && needsRange(node) ? ranges.assign(node) : undefined),
    },
    context,
  );
}

/** A simulated fleet has addresses of its own, and would leave no range for the next real node. */
function needsRange({ metadata, spec }: Node): boolean {
  return !spec.podCIDR && metadata.labels?.[FLEET_LABEL] === undefined;
}

class Ranges {
  /** By name, the nodes that found the pool full, and when each is to be told. Never, once it has been. */
  private readonly waiting = new Map<string, number>();
  private nextEventAtMs = 0;

  constructor(
    private readonly pool: RangePool,
    private readonly context: ControllerContext,
  ) {}

  /** Keeps the pool in step with the Nodes. Returns those that may now get a range. */
  observe({ type, object: node }: ResourceEvent<Node>): Iterable<string> {
    const { pool, waiting } = this;
    const { name, uid } = node.metadata;
    const freeBefore = pool.freeCount;
    const range = podRangeOf(node);
    if (type === "DELETED") pool.release(uid);
    else if (range) pool.hold(uid, range);
    if (type === "DELETED" || node.spec.podCIDR) waiting.delete(name);
    return pool.freeCount > freeBefore ? waiting.keys() : [];
  }

  async assign(node: Node): Promise<Outcome> {
    const { name, uid } = node.metadata;
    // It stays taken if the write fails, since the write may have been made all the same.
    const podCIDR = this.pool.take(uid)?.toString();
    if (!podCIDR) return this.reportShortage(node);
    const patch = { metadata: { uid }, spec: { podCIDR, podCIDRs: [podCIDR] } };
    await this.context.client.patch(Nodes, { name }, patch).catch(ignoreNotFound);
  }

  private reportShortage(node: Node): Outcome {
    const { waiting } = this;
    const { name } = node.metadata;
    const message = `No part of --pod-cidr ${this.pool.whole.toString()} is free: delete a node, or give a wider range`;
    if (waiting.size === 0) this.context.logger.warn({ node: name }, message);
    const nowMs = performance.now();
    const dueAtMs = waiting.get(name) ?? this.takeTurn(nowMs);
    waiting.set(name, dueAtMs > nowMs ? dueAtMs : Infinity);
    if (dueAtMs === Infinity) return;
    if (dueAtMs > nowMs) return { requeueAfterMs: dueAtMs - nowMs };
    this.context.events.record(Nodes, node, { type: "Warning", reason: "CIDRNotAvailable", message });
  }

  private takeTurn(nowMs: number): number {
    const atMs = Math.max(nowMs, this.nextEventAtMs);
    this.nextEventAtMs = atMs + EVENT_INTERVAL_MS;
    return atMs;
  }
}
