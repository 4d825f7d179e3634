// Any controller may manage a Job, so the API holds all of them to the same life cycle.
import { isConditionTrue, type Job, type JobStatus, jsonEqual, parseIndexes } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { eachItem, repeatFinder, validateNotNegative } from "../../validation/rules";
import { haveCommonIndex, INDEXES_RULE } from "./indexes";

const FINAL_CONDITIONS = ["Complete", "Failed", "FailureTarget", "SuccessCriteriaMet"];
const CONTRADICTIONS = [
  ["Complete", "Failed"],
  ["Complete", "FailureTarget"],
  ["SuccessCriteriaMet", "Failed"],
  ["SuccessCriteriaMet", "FailureTarget"],
] as const;
const PRECONDITIONS = { Complete: "SuccessCriteriaMet", Failed: "FailureTarget" };

const has = ({ conditions }: JobStatus, type: string) => isConditionTrue(conditions, type);

export function validateJobStatus(job: Job, old: Job, root: Field): void {
  const field = root.at("status");
  validatePodCounts(job, old, field);
  validateConditions(job.status, old.status, field.at("conditions"));
  validateTimes(job, old.status, field);
  validateIndexes(job, old.status, field);
  if (has(job.status, "Complete") || has(job.status, "Failed")) validateFinished(job, field);
}

function validatePodCounts({ spec, status }: Job, { status: old }: Job, field: Field): void {
  for (const key of ["active", "succeeded", "failed", "ready", "terminating"] as const)
    validateNotNegative(status[key], field.at(key));
  if ((status.ready ?? 0) > Math.max(status.active ?? 0, 0))
    field.at("ready").invalid(status.ready, "cannot be greater than status.active");
  // An indexed Job that is scaled down forgets the indexes that it lost.
  const isElastic = spec.completionMode === "Indexed" && spec.completions === spec.parallelism;
  for (const key of isElastic ? (["failed"] as const) : (["failed", "succeeded"] as const)) {
    if ((status[key] ?? 0) < (old[key] ?? 0))
      field.at(key).invalid(status[key] ?? 0, "cannot be decremented");
  }
  const isRepeat = repeatFinder();
  for (const key of ["succeeded", "failed"] as const) {
    eachItem(
      status.uncountedTerminatedPods?.[key],
      field.at("uncountedTerminatedPods").at(key),
      (uid, at) => {
        if (!uid) at.invalid(uid, "must not be empty");
        else if (isRepeat(uid)) at.duplicate(uid);
      },
    );
  }
}

function validateConditions(status: JobStatus, old: JobStatus, field: Field): void {
  const refuse = (why: string) =>
    field.invalid(
      status.conditions?.map(({ type }) => type),
      why,
    );
  for (const type of FINAL_CONDITIONS)
    if (has(old, type) && !has(status, type)) refuse(`${type} cannot be taken back`);
  for (const [one, other] of CONTRADICTIONS)
    if (has(status, one) && has(status, other)) refuse(`${one} and ${other} cannot both be true`);
  for (const [type, needed] of Object.entries(PRECONDITIONS))
    if (has(status, type) && !has(status, needed)) refuse(`${type} needs ${needed}`);
}

function validateTimes({ spec, status }: Job, old: JobStatus, field: Field): void {
  const { startTime, completionTime } = status;
  const at = field.at("completionTime");
  if (has(status, "Complete") && !completionTime) at.required("a complete Job needs it");
  if (completionTime && !has(status, "Complete")) at.invalid(completionTime, "needs the condition Complete");
  if (completionTime && startTime && completionTime < startTime)
    at.invalid(completionTime, "must not be before startTime");
  if (completionTime && old.completionTime && completionTime !== old.completionTime)
    at.invalid(completionTime, "field is immutable");
  const isResumed = has(old, "Suspended") && !has(status, "Suspended");
  if (old.startTime && startTime !== old.startTime && !spec.suspend && !isResumed)
    field.at("startTime").required("can only change while the Job is suspended, or as it is resumed");
}

function validateIndexes({ spec, status }: Job, old: JobStatus, field: Field): void {
  const { completedIndexes, failedIndexes } = status;
  // They may have been right before the Job was scaled down.
  if (jsonEqual([completedIndexes, failedIndexes], [old.completedIndexes, old.failedIndexes])) return;
  const read = (key: "completedIndexes" | "failedIndexes", isAllowed: boolean, needs: string) => {
    const text = status[key];
    const ranges = parseIndexes(text ?? "", spec.completions ?? Infinity);
    if (text !== undefined && !isAllowed) field.at(key).invalid(text, `needs ${needs}`);
    else if (!ranges && text !== old[key]) field.at(key).invalid(text, INDEXES_RULE);
    return ranges ?? [];
  };
  const completed = read("completedIndexes", spec.completionMode === "Indexed", "the completionMode Indexed");
  const failed = read("failedIndexes", spec.backoffLimitPerIndex !== undefined, "backoffLimitPerIndex");
  if (haveCommonIndex(completed, failed))
    field.at("failedIndexes").invalid(failedIndexes, "must not overlap completedIndexes");
}

function validateFinished({ spec, status }: Job, field: Field): void {
  const { startTime, uncountedTerminatedPods: uncounted } = status;
  if (!startTime && !(spec.suspend && spec.completions === 0))
    field.at("startTime").required("a finished Job needs it");
  for (const key of ["active", "terminating"] as const) {
    if (status[key]) field.at(key).invalid(status[key], "must be 0 in a finished Job");
  }
  if (uncounted?.succeeded ?? uncounted?.failed)
    field.at("uncountedTerminatedPods").invalid(uncounted, "must be empty in a finished Job");
}
