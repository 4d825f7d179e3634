// Five kinds that run pods, and how far each has got, in common terms.
import {
  controllerOf,
  type CronJob,
  CronJobs,
  type DaemonSet,
  DaemonSets,
  type Deployment,
  Deployments,
  findCondition,
  isConditionTrue,
  type Job,
  Jobs,
  type Pod,
  type PodSpec,
  type Resource,
  type StatefulSet,
  StatefulSets,
} from "@reddwarf/core";
import type { Health } from "./health";
import { healthOfPod } from "./pod";

export type Workload = Deployment | StatefulSet | DaemonSet | Job | CronJob;

export const WORKLOAD_KINDS: readonly Resource<Workload>[] = [
  Deployments,
  StatefulSets,
  DaemonSets,
  Jobs,
  CronJobs,
];

export interface Rollout extends Health {
  /** Such as `2 of 3 ready`. */
  readonly progress: string;
  /** From 0 to 1, while it is under way. */
  readonly share?: number;
  /** Its controller's word on what is wrong. */
  readonly trouble?: string;
}

interface Replicas {
  readonly wanted?: number;
  readonly ready?: number;
  readonly updated?: number;
  readonly existing?: number;
  readonly isPaused?: boolean;
  readonly trouble?: string;
}

export function rolloutOf(kind: string, workload: Workload, pods: readonly Pod[]): Rollout {
  if (kind === Jobs.kind) return runOf(workload as Job);
  if (kind === CronJobs.kind) return scheduleOf(workload as CronJob);
  const replicas =
    kind === DaemonSets.kind ? daemonsOf(workload as DaemonSet) : replicasOf(workload as Deployment);
  const { wanted = 0, ready = 0, updated = 0, existing = 0, isPaused, trouble } = replicas;
  const { observedGeneration = 0 } = (workload as Deployment).status;
  const isRolling = existing > updated || observedGeneration < (workload.metadata.generation ?? 0);
  const isFailing = pods.some((pod) => pod.status.phase !== "Failed" && healthOfPod(pod).state === "failing");

  const counts = isRolling
    ? {
        progress: `${updated} of ${wanted} updated, ${ready} ready`,
        share: Math.min(updated / (wanted || 1), 1),
      }
    : { progress: `${ready} of ${wanted} ready` };
  if (trouble) return { tone: "bad", label: "Stalled", trouble, ...counts };
  if (isFailing) return { tone: "bad", label: "Failing", ...counts };
  if (isPaused) return { tone: "warn", label: "Paused", ...counts };
  if (isRolling) return { tone: "busy", label: "Rolling out", ...counts };
  if (ready < wanted) return { tone: "warn", label: ready > 0 ? "Degraded" : "Unavailable", ...counts };
  return wanted > 0
    ? { tone: "good", label: "Healthy", ...counts }
    : { tone: "idle", label: "No pods", ...counts };
}

/** A StatefulSet has these counts too. */
function replicasOf({ spec, status }: Deployment): Replicas {
  const stall = status.conditions?.find(
    (each) => each.status === { ReplicaFailure: "True", Progressing: "False" }[each.type],
  );
  return {
    wanted: spec.replicas,
    ready: status.readyReplicas,
    updated: status.updatedReplicas,
    existing: status.replicas,
    isPaused: spec.paused,
    trouble: stall?.message,
  };
}

function daemonsOf({ status }: DaemonSet): Replicas {
  return {
    wanted: status.desiredNumberScheduled,
    ready: status.numberReady,
    updated: status.updatedNumberScheduled,
    existing: status.currentNumberScheduled,
  };
}

function runOf({ spec: { completions = 1, suspend }, status: { succeeded = 0, conditions } }: Job): Rollout {
  const progress = `${succeeded} of ${completions} done`;
  if (isConditionTrue(conditions, "Complete")) return { tone: "idle", label: "Complete", progress };
  if (isConditionTrue(conditions, "Failed"))
    return { tone: "bad", label: "Failed", progress, trouble: findCondition(conditions, "Failed")?.message };
  if (suspend) return { tone: "idle", label: "Suspended", progress };
  return { tone: "busy", label: "Running", progress, share: succeeded / (completions || 1) };
}

function scheduleOf({ spec: { schedule: progress, suspend }, status }: CronJob): Rollout {
  if (status.active?.length) return { tone: "busy", label: "Running", progress };
  return { tone: "idle", label: suspend ? "Suspended" : "Scheduled", progress };
}

export function podSpecOf(workload: Workload): PodSpec {
  const { spec } = workload;
  return ("jobTemplate" in spec ? spec.jobTemplate.spec : spec).template.spec;
}

export function imagesOf(spec: PodSpec | undefined): string {
  return spec?.containers.map(({ image }) => image).join(", ") ?? "";
}

/** The workload that a pod belongs to. A Deployment names its ReplicaSets by its own name and their hash. */
export function workloadOf(pod: Pod): { kind: string; name: string } | undefined {
  const owner = controllerOf(pod);
  const suffix = `-${pod.metadata.labels?.["pod-template-hash"] ?? ""}`;
  if (owner?.kind !== "ReplicaSet" || !owner.name.endsWith(suffix)) return owner;
  return { kind: Deployments.kind, name: owner.name.slice(0, -suffix.length) };
}

/** Gives each workload its pods. A CronJob has those of its Jobs. */
export function podFinder(pods: readonly Pod[], jobs: readonly Workload[]) {
  const keyOf = (owner: { kind: string; name: string } | undefined, namespace = "") =>
    owner && `${owner.kind}/${namespace}/${owner.name}`;
  const podsOf = Map.groupBy(pods, (pod) => keyOf(workloadOf(pod), pod.metadata.namespace));
  const jobsOf = Map.groupBy(jobs, (job) => keyOf(controllerOf(job), job.metadata.namespace));
  return function find(kind: string, { metadata: { namespace, name } }: Workload): Pod[] {
    const key = keyOf({ kind, name }, namespace);
    if (kind !== CronJobs.kind) return podsOf.get(key) ?? [];
    return jobsOf.get(key)?.flatMap((job) => find(Jobs.kind, job)) ?? [];
  };
}
