import {
  type Deployment,
  type DeploymentCondition,
  type DeploymentStatus,
  findCondition,
  type ReplicaSet,
  sum,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import { generationsOf, REVISION, REVISION_HISTORY, revisionOf } from "./revisions";
import { boundsOf, sizeOf } from "./sizes";

type Counts = Required<
  Pick<
    DeploymentStatus,
    "replicas" | "updatedReplicas" | "readyReplicas" | "availableReplicas" | "unavailableReplicas"
  >
>;

/** The largest int32 means that there is none. */
const NO_DEADLINE = 2 ** 31 - 1;
const PAUSED = "DeploymentPaused";
const COMPLETE = "NewReplicaSetAvailable";
const TIMED_OUT = "ProgressDeadlineExceeded";

export function countsOf(sets: readonly ReplicaSet[], current: ReplicaSet | undefined): Counts {
  const availableReplicas = sum(sets, ({ status }) => status.availableReplicas);
  return {
    replicas: sum(sets, ({ status }) => status.replicas),
    updatedReplicas: current?.status.replicas ?? 0,
    readyReplicas: sum(sets, ({ status }) => status.readyReplicas),
    availableReplicas,
    unavailableReplicas: Math.max(sum(sets, sizeOf) - availableReplicas, 0),
  };
}

export function isComplete({ spec: { replicas = 1 } }: Deployment, counts: Counts): boolean {
  return [counts.replicas, counts.updatedReplicas, counts.availableReplicas].every(
    (count) => count === replicas,
  );
}

/** The Deployment with the status, and the revision, that its ReplicaSets give it. */
export function withStatus(deployment: Deployment, sets: readonly ReplicaSet[], nowMs: number): Deployment {
  const { metadata, status: before } = deployment;
  const { current } = generationsOf(deployment, sets);
  const counts = countsOf(sets, current);
  const now = timestamp(nowMs);
  const failure = [current, ...sets]
    .map((set) => findCondition(set?.status.conditions, "ReplicaFailure"))
    .find(Boolean);

  let conditions = before.conditions ?? [];
  for (const [type, next] of Object.entries({
    Available: availability(deployment, counts),
    Progressing: progress(deployment, current, counts, nowMs),
    ReplicaFailure: failure,
  })) {
    const known = findCondition(conditions, type);
    if (!next) conditions = conditions.filter((condition) => condition !== known);
    else if (known?.reason !== next.reason || known?.message !== next.message || "lastUpdateTime" in next)
      conditions = withCondition(conditions, { lastUpdateTime: now, ...next, type }, now);
  }

  // The server leaves out counts of zero, and an unchanged status must compare equal.
  const nonZero = Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0));
  const revision = current?.metadata.annotations?.[REVISION];
  return {
    ...deployment,
    metadata: revision
      ? { ...metadata, annotations: { ...metadata.annotations, [REVISION]: revision } }
      : metadata,
    status: {
      observedGeneration: metadata.generation,
      ...nonZero,
      conditions,
      collisionCount: before.collisionCount,
    },
  };
}

/** When a rollout that makes no more progress will have failed. Infinity if none is under way. */
export function deadlineMs({ spec, status }: Deployment): number {
  const { reason = COMPLETE, lastUpdateTime } = findCondition(status.conditions, "Progressing") ?? {};
  if (!lastUpdateTime || [COMPLETE, PAUSED, TIMED_OUT].includes(reason)) return Infinity;
  // The time was rounded down to a second.
  return Date.parse(lastUpdateTime) + ((spec.progressDeadlineSeconds ?? Infinity) + 1) * 1000;
}

/** With a `lastUpdateTime` where that matters. Otherwise the time moves when the verdict changes. */
type Verdict = Omit<DeploymentCondition, "type">;

function availability(deployment: Deployment, { availableReplicas }: Counts): Verdict {
  return availableReplicas >= boundsOf(deployment).availableMin
    ? { status: "True", reason: "MinimumReplicasAvailable", message: "Deployment has minimum availability." }
    : {
        status: "False",
        reason: "MinimumReplicasUnavailable",
        message: "Deployment does not have minimum availability.",
      };
}

function progress(
  deployment: Deployment,
  current: ReplicaSet | undefined,
  counts: Counts,
  nowMs: number,
): Verdict | undefined {
  const { paused, progressDeadlineSeconds = NO_DEADLINE } = deployment.spec;
  if (progressDeadlineSeconds === NO_DEADLINE) return undefined;
  const known = findCondition(deployment.status.conditions, "Progressing");
  if (paused)
    return known?.reason === TIMED_OUT
      ? known
      : { status: "Unknown", reason: PAUSED, message: "Deployment is paused" };
  if (!current) return known;

  const name = `"${current.metadata.name}"`;
  const moved = (reason: string, message: string) => ({
    status: "True",
    reason,
    message,
    lastUpdateTime: timestamp(nowMs),
  });
  if (isComplete(deployment, counts))
    return { status: "True", reason: COMPLETE, message: `ReplicaSet ${name} has successfully progressed.` };
  if (!known || revisionOf(deployment) !== revisionOf(current)) {
    return current.metadata.annotations?.[REVISION_HISTORY]
      ? moved("FoundNewReplicaSet", `Found new replica set ${name}`)
      : moved("NewReplicaSetCreated", `Created new replica set ${name}`);
  }
  // A change of size, or a pod that fails later, is no new rollout and has no deadline.
  if (known.reason === COMPLETE && counts.replicas === counts.updatedReplicas) return known;
  if (known.reason === COMPLETE || hasAdvanced(deployment.status, counts))
    return moved("ReplicaSetUpdated", `ReplicaSet ${name} is progressing.`);
  if (known.reason === PAUSED)
    return { status: "Unknown", reason: "DeploymentResumed", message: "Deployment is resumed" };
  if (nowMs < deadlineMs(deployment)) return known;
  return { status: "False", reason: TIMED_OUT, message: `ReplicaSet ${name} has timed out progressing.` };
}

function hasAdvanced(before: DeploymentStatus, after: Counts): boolean {
  const { replicas = 0, updatedReplicas = 0, readyReplicas = 0, availableReplicas = 0 } = before;
  return (
    after.updatedReplicas > updatedReplicas ||
    after.replicas - after.updatedReplicas < replicas - updatedReplicas ||
    after.readyReplicas > readyReplicas ||
    after.availableReplicas > availableReplicas
  );
}
