import { type Draft, isPodReady, type Job, type JobStatus, type Pod } from "@reddwarf/core";
import { oldestFirst } from "../shared/order";
import { endedAtMs, retryAtMs, type Streak, streakEndsAtMs } from "./back-off";
import { awaitsTermination, failuresWith } from "./failures";
import { ledgerOf } from "./ledger";
import { indexedPodFor, indexOf, isIndexed, isTracked, podFor } from "./pods";
import { statusOf } from "./status";
import { indexesOf, type Tally, tallyOf } from "./tally";
import { deadlineMs, verdictOn } from "./verdict";

/** To be carried out in this order. */
export interface Plan {
  readonly status: JobStatus;
  /** Pods that lose the finalizer. */
  readonly release: readonly Pod[];
  /** Pods that lack it, such as adopted ones. */
  readonly track: readonly Pod[];
  /** Pods to delete. They lose the finalizer first, so that their end is not held against the Job. */
  readonly stop: readonly Pod[];
  readonly create: readonly Draft<Pod>[];
  /** When time alone calls for another pass. */
  readonly wakeAtMs: number;
}

type Starts = Pick<Plan, "create" | "wakeAtMs">;

const PODS_PER_PASS_MAX = 500;
const NO_STARTS: Starts = { create: [], wakeAtMs: Infinity };

/** For a Job that has not ended. */
export function plan(job: Job, pods: readonly Pod[], streak: Streak, nowMs: number): Plan {
  const tally = tallyOf(job, pods);
  const verdict = verdictOn(job, tally, nowMs);
  const ledger = ledgerOf(job, pods, tally, verdict);
  const status = statusOf(job, tally, ledger, verdict, nowMs);
  const idle = { status, release: ledger.release, track: [], stop: [], ...NO_STARTS };
  if (job.metadata.deletionTimestamp) return idle;
  if (verdict) {
    const released = new Set(ledger.release);
    return { ...idle, stop: tally.active.filter((pod) => released.has(pod) || !isTracked(pod)) };
  }

  const wanted = wantedActive(job, tally);
  const stop = surplusOf(job, tally.active, wanted).slice(0, PODS_PER_PASS_MAX);
  const track = stop.length > 0 ? [] : tally.active.filter((pod) => !isTracked(pod));
  const occupying = awaitsTermination(job) ? [...tally.active, ...tally.terminating] : tally.active;
  const { create, wakeAtMs } = startsOf(job, tally, { wanted, occupying }, streak, nowMs);
  return { ...idle, track, stop, create, wakeAtMs: Math.min(wakeAtMs, deadlineMs({ ...job, status })) };
}

function wantedActive({ spec }: Job, { active, succeeded }: Tally): number {
  const { suspend, completions, parallelism = 1 } = spec;
  if (suspend) return 0;
  // One success says that a work queue is empty. The other pods finish what they have.
  if (completions === undefined) return succeeded > 0 ? active.length : parallelism;
  return Math.max(Math.min(parallelism, completions - succeeded), 0);
}

/** Pods with a wrong or a doubled index, and then those that have come the least far. */
function surplusOf(job: Job, active: readonly Pod[], wanted: number): Pod[] {
  const progressOf = (pod: Pod) =>
    Number(Boolean(pod.spec.nodeName)) + Number(pod.status.phase === "Running") + Number(isPodReady(pod));
  const places = new Set<number | Pod>();
  const surplus: Pod[] = [];
  for (const pod of active.toSorted((a, b) => progressOf(b) - progressOf(a) || oldestFirst(a, b))) {
    const place = isIndexed(job) ? indexOf(job, pod) : pod;
    if (place === undefined || places.has(place) || places.size >= wanted) surplus.push(pod);
    else places.add(place);
  }
  return surplus;
}

function startsOf(
  job: Job,
  tally: Tally,
  { wanted, occupying }: { wanted: number; occupying: readonly Pod[] },
  streak: Streak,
  nowMs: number,
): Starts {
  const count = Math.min(wanted - occupying.length, PODS_PER_PASS_MAX);
  if (count <= 0) return NO_STARTS;
  const heldUntilMs = job.spec.backoffLimitPerIndex === undefined ? streakEndsAtMs(streak) : 0;
  if (heldUntilMs > nowMs) return { create: [], wakeAtMs: heldUntilMs };
  if (!isIndexed(job)) return { ...NO_STARTS, create: new Array<Draft<Pod>>(count).fill(podFor(job)) };

  const taken = tally.completedIndexes.union(tally.failedIndexes).with(indexesOf(job, occupying));
  const create: Draft<Pod>[] = [];
  let wakeAtMs = Infinity;
  for (const index of taken.gaps(job.spec.completions ?? 0)) {
    const last = tally.awaitingRetry.get(index);
    const failures = last ? failuresWith(job, last) : { counted: 0, ignored: 0 };
    const dueMs = last ? retryAtMs(endedAtMs(last), failures.counted + failures.ignored) : 0;
    if (dueMs > nowMs) wakeAtMs = Math.min(wakeAtMs, dueMs);
    else if (create.push(indexedPodFor(job, index, failures)) === count) break;
  }
  return { create, wakeAtMs };
}
