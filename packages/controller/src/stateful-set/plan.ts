import { isPodFinished, type Pod, type StatefulSet } from "@reddwarf/core";
import { revisionOf } from "../controller-revision/plan";
import { type PodStep, STEPS_PER_PASS_MAX } from "../shared/pod-writer";
import { isPodActive, isPodAvailable } from "../shared/pods";
import { isCondemned, ordinalOf, podFor, podNameOf, rangeOf, type Version } from "./identity";

export interface Observed {
  readonly pods: readonly Pod[];
  /** What the pods below the partition are made from. */
  readonly current: Version;
  readonly update: Version;
  /** Whether a missing pod can't be made yet. */
  readonly mustWait: (podName: string) => boolean;
  /** Until when a pod that has ended stays, since those before it ended too. */
  readonly heldUntilMs: (pod: Pod) => number;
  readonly nowMs: number;
}

/** What one pod that is not as it should be calls for. Null where there is nothing to do but wait. */
type Move = PodStep | null;

export function plan(set: StatefulSet, observed: Observed): PodStep[] {
  if (set.metadata.deletionTimestamp) return [];
  const isOrdered = set.spec.podManagementPolicy !== "Parallel";
  const steps: PodStep[] = [];
  for (const move of scale(set, observed)) {
    if (move) steps.push(move);
    if (isOrdered || steps.length >= STEPS_PER_PASS_MAX) return steps;
  }
  const outdated = nextToUpdate(set, observed);
  return outdated ? [...steps, { op: "delete", pod: outdated }] : steps;
}

/** Upwards through the ordinals that should have a pod, then downwards through those that shouldn't. */
function* scale(set: StatefulSet, observed: Observed): Iterable<Move> {
  const { pods, current, update, mustWait, heldUntilMs, nowMs } = observed;
  const isHealthy = (pod: Pod) => isPodAvailable(pod, set.spec.minReadySeconds, nowMs);
  const remove = (pod: Pod): Move => (pod.metadata.deletionTimestamp ? null : { op: "delete", pod });
  const byOrdinal = new Map(pods.map((pod) => [ordinalOf(pod), pod]));
  const { start, end } = rangeOf(set);
  for (let ordinal = start; ordinal < end; ordinal++) {
    const pod = byOrdinal.get(ordinal);
    const version = ordinal < partitionOf(set) ? current : update;
    if (!pod)
      yield mustWait(podNameOf(set, ordinal)) ? null : { op: "create", pod: podFor(set, ordinal, version) };
    else if (isPodFinished(pod) && heldUntilMs(pod) <= nowMs) yield remove(pod);
    else if (!isHealthy(pod)) yield null;
  }

  const condemned = pods.filter((pod) => isCondemned(set, pod)).sort((a, b) => ordinalOf(b) - ordinalOf(a));
  for (const pod of condemned) yield remove(pod);
}

/** One at a time from the top, each once those above it are updated and available. */
function nextToUpdate(set: StatefulSet, { pods, update, nowMs }: Observed): Pod | undefined {
  if (set.spec.updateStrategy?.type === "OnDelete") return undefined;
  const byOrdinal = new Map(pods.map((pod) => [ordinalOf(pod), pod]));
  for (let ordinal = rangeOf(set).end - 1; ordinal >= partitionOf(set); ordinal--) {
    const pod = byOrdinal.get(ordinal);
    if (!pod || !isPodActive(pod)) return undefined;
    if (revisionOf(pod) !== update.name) return pod;
    if (!isPodAvailable(pod, set.spec.minReadySeconds, nowMs)) return undefined;
  }
  return undefined;
}

/** The lowest ordinal that gets the new template. */
function partitionOf(set: StatefulSet): number {
  return rangeOf(set).start + (set.spec.updateStrategy?.rollingUpdate?.partition ?? 0);
}
