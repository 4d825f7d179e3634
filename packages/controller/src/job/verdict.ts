import { isConditionTrue, type Job, type SuccessPolicyRule, sum } from "@reddwarf/core";
import { containerStatusesOf, hasFailed, rulingOn } from "./failures";
import { IndexSet } from "./index-set";
import type { Tally } from "./tally";

/** How a Job will end once its pods have. It is a condition of its own, and is never taken back. */
export interface Verdict {
  readonly type: string;
  readonly reason?: string;
  readonly message?: string;
}

export const SUCCESS = "SuccessCriteriaMet";
export const FAILURE = "FailureTarget";

const success = (reason: string, message: string): Verdict => ({ type: SUCCESS, reason, message });
const failure = (reason: string, message?: string): Verdict => ({ type: FAILURE, reason, message });

export function verdictOn(job: Job, tally: Tally, nowMs: number): Verdict | undefined {
  const earlier = job.status.conditions?.find(
    ({ type, status }) => status === "True" && (type === SUCCESS || type === FAILURE),
  );
  return earlier ?? failureOf(job, tally, nowMs) ?? successOf(job, tally);
}

export function deadlineMs({ spec, status }: Job): number {
  // Until its resumption is recorded, the start time is that of an earlier run.
  if (spec.suspend || isConditionTrue(status.conditions, "Suspended") || !status.startTime) return Infinity;
  return Date.parse(status.startTime) + (spec.activeDeadlineSeconds ?? Infinity) * 1000;
}

function failureOf(job: Job, tally: Tally, nowMs: number): Verdict | undefined {
  const { backoffLimit = Infinity, maxFailedIndexes = Infinity, completions = 0, template } = job.spec;
  const fatal = tally.unrecorded
    .filter((pod) => hasFailed(job, pod))
    .map((pod) => rulingOn(job, pod))
    .find(({ action }) => action === "FailJob");
  if (fatal) return failure("PodFailurePolicy", fatal.message);

  const restarted = template.spec.restartPolicy === "OnFailure" ? tally.active : [];
  const restarts = sum(restarted.flatMap(containerStatusesOf), ({ restartCount }) => restartCount);
  if (tally.failed > backoffLimit || restarts >= Math.max(backoffLimit, 1))
    return failure("BackoffLimitExceeded", `Its pods have used up the backoffLimit of ${backoffLimit}`);
  if (nowMs >= deadlineMs(job)) return failure("DeadlineExceeded", "It ran past its activeDeadlineSeconds");

  const lost = tally.failedIndexes.size;
  if (lost > maxFailedIndexes)
    return failure(
      "MaxFailedIndexesExceeded",
      `More indexes have failed than the ${maxFailedIndexes} allowed`,
    );
  if (lost > 0 && lost + tally.succeeded >= completions)
    return failure("FailedIndexes", `${lost} of its ${completions} indexes failed`);
  return undefined;
}

function successOf({ spec }: Job, { active, succeeded, completedIndexes }: Tally): Verdict | undefined {
  const isMet = ({ succeededIndexes, succeededCount }: SuccessPolicyRule) => {
    if (succeededIndexes === undefined) return succeeded >= (succeededCount ?? Infinity);
    const named = IndexSet.parse(succeededIndexes, spec.completions);
    const common = named.size + succeeded - named.union(completedIndexes).size;
    return common > 0 && common >= Math.min(succeededCount ?? Infinity, named.size);
  };
  const rule = spec.successPolicy?.rules.findIndex(isMet) ?? -1;
  if (rule >= 0) return success("SuccessPolicy", `Rule ${rule} of the successPolicy is met`);
  if (active.length === 0 && succeeded >= (spec.completions ?? 1))
    return success("CompletionsReached", "Enough pods have succeeded");
  return undefined;
}
