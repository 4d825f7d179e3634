import { cpus, freemem, totalmem } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import {
  allContainers,
  type PodStats,
  type ResourceStats,
  type StatsSummary,
  sum,
  timestamp,
} from "@reddwarf/core";
import type { PodWorker } from "../pods/worker";
import type { RuntimeContainer, Usage } from "../runtimes/runtime";

/** A rate is taken since the last reading if that is this recent, and otherwise over a short wait. */
const WINDOW_MS = { min: 1000, max: 60_000, afterWait: 500 };

interface Reading {
  readonly atMs: number;
  readonly node: Usage;
  readonly containers: ReadonlyMap<RuntimeContainer, Usage>;
}

/** Measures only when asked, so a node that nobody watches spends nothing on it. */
export class UsageMeter {
  private last: Reading | undefined;
  private latestSummary: Promise<StatsSummary> | undefined;

  constructor(
    private readonly nodeName: string,
    private readonly workers: () => readonly PodWorker[],
  ) {}

  /** Those who ask within a moment of each other share one answer. */
  summary(): Promise<StatsSummary> {
    return (this.latestSummary ??= this.measure().finally(() => {
      setTimeout(() => (this.latestSummary = undefined), WINDOW_MS.min).unref();
    }));
  }

  private async measure(): Promise<StatsSummary> {
    let before = this.last;
    const ageMs = Date.now() - (before?.atMs ?? 0);
    if (!before || ageMs <= 0 || ageMs > WINDOW_MS.max) {
      before = await this.read();
      await sleep(WINDOW_MS.afterWait);
    }
    const now = (this.last = await this.read());
    const windowMs = Math.max(now.atMs - before.atMs, 1);
    return {
      node: {
        nodeName: this.nodeName,
        ...statsOf(now.node, rate(now.node, before.node, windowMs), now.atMs),
      },
      pods: this.workers().flatMap((worker) => podStats(worker, now, before) ?? []),
      windowMs,
    };
  }

  private async read(): Promise<Reading> {
    const containers = new Map<RuntimeContainer, Usage>();
    const measurements = this.workers()
      .flatMap(runningIn)
      .map(async (run) => {
        // It may end at any moment, and take its counters with it.
        const usage = await run.usage?.().catch(() => undefined);
        if (usage) containers.set(run, usage);
      });
    await Promise.all(measurements);
    return { atMs: Date.now(), node: hostUsage(), containers };
  }
}

function runningIn(worker: PodWorker): RuntimeContainer[] {
  return allContainers(worker.pod.spec)
    .flatMap(({ name }) => worker.container(name)?.current ?? [])
    .filter(({ exit }) => !exit);
}

function hostUsage(): Usage {
  const busyMs = sum(cpus(), ({ times }) => times.user + times.nice + times.sys + times.irq);
  return { cpuNanos: busyMs * 1e6, memoryBytes: totalmem() - freemem() };
}

function podStats(worker: PodWorker, now: Reading, before: Reading): PodStats | undefined {
  const measured = runningIn(worker).flatMap((run) => {
    const usage = now.containers.get(run);
    const earlier = before.containers.get(run);
    const overMs = now.atMs - (earlier ? before.atMs : run.startedAtMs);
    return usage ? [{ run, usage, nanoCores: rate(usage, earlier, overMs) }] : [];
  });
  if (measured.length === 0) return undefined;
  const { namespace = "", name, uid } = worker.pod.metadata;
  const total = {
    cpuNanos: sum(measured, ({ usage }) => usage.cpuNanos),
    memoryBytes: sum(measured, ({ usage }) => usage.memoryBytes),
  };
  const totalNanoCores = sum(measured, ({ nanoCores }) => nanoCores);
  return {
    podRef: { namespace, name, uid },
    ...statsOf(total, totalNanoCores, now.atMs),
    containers: measured.map(({ run, usage, nanoCores }) => ({
      name: run.identity.name,
      startTime: timestamp(run.startedAtMs),
      ...statsOf(usage, nanoCores, now.atMs),
    })),
  };
}

/** In billionths of a core. */
function rate(usage: Usage, earlier: Usage | undefined, overMs: number): number {
  const spentNanos = Math.max(usage.cpuNanos - (earlier?.cpuNanos ?? 0), 0);
  return Math.round((spentNanos / Math.max(overMs, 1)) * 1000);
}

function statsOf({ cpuNanos, memoryBytes }: Usage, usageNanoCores: number, atMs: number): ResourceStats {
  const time = new Date(atMs).toISOString();
  return {
    cpu: { time, usageNanoCores, usageCoreNanoSeconds: cpuNanos },
    memory: { time, workingSetBytes: memoryBytes },
  };
}
