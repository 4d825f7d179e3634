import {
  type ContainerStatus,
  findCondition,
  type Job,
  type Pod,
  type PodFailurePolicyRule,
} from "@reddwarf/core";
import { type Failures, failuresBefore } from "./pods";

export interface Ruling {
  readonly action: PodFailurePolicyRule["action"];
  readonly message?: string;
}

/** Whether a pod that is shutting down keeps its place until it has ended. */
export function awaitsTermination({ spec }: Job): boolean {
  return spec.podReplacementPolicy === "Failed" || spec.podFailurePolicy !== undefined;
}

export function hasSucceeded(pod: Pod): boolean {
  return pod.status.phase === "Succeeded";
}

export function hasFailed(job: Job, pod: Pod): boolean {
  if (pod.status.phase === "Failed") return true;
  return pod.metadata.deletionTimestamp !== undefined && !hasSucceeded(pod) && !awaitsTermination(job);
}

export function containerStatusesOf({ status }: Pod): ContainerStatus[] {
  return [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])];
}

/** What the first rule of the `podFailurePolicy` that matches makes of a failed pod. */
export function rulingOn(job: Job, pod: Pod): Ruling {
  for (const [index, rule] of job.spec.podFailurePolicy?.rules.entries() ?? []) {
    const cause = matchOf(rule, pod);
    if (!cause) continue;
    const message = `Pod ${pod.metadata.name} ${cause}, which matches rule ${index} of the podFailurePolicy`;
    return { action: rule.action, message };
  }
  return { action: "Count" };
}

function matchOf({ onExitCodes, onPodConditions }: PodFailurePolicyRule, pod: Pod): string | undefined {
  if (!onExitCodes) {
    const match = onPodConditions?.find(
      ({ type, status }) => findCondition(pod.status.conditions, type)?.status === status,
    );
    return match && `has the condition ${match.type}`;
  }
  const { containerName, operator, values } = onExitCodes;
  for (const { name, state } of containerStatusesOf(pod)) {
    const code = state?.terminated?.exitCode;
    if (code && name === (containerName ?? name) && values.includes(code) === (operator === "In"))
      return `had its container ${name} exit with ${code}`;
  }
  return undefined;
}

/** Those of a failed pod's index, its own included. */
export function failuresWith(job: Job, pod: Pod): Failures {
  const { counted, ignored } = failuresBefore(pod);
  return rulingOn(job, pod).action === "Ignore"
    ? { counted, ignored: ignored + 1 }
    : { counted: counted + 1, ignored };
}

export function failsItsIndex(job: Job, pod: Pod): boolean {
  const limit = job.spec.backoffLimitPerIndex;
  if (limit === undefined) return false;
  return rulingOn(job, pod).action === "FailIndex" || failuresWith(job, pod).counted > limit;
}
