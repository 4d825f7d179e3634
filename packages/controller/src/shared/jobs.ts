import type { Job, JobCondition } from "@reddwarf/core";

/** The condition Complete or Failed, once a Job has ended. */
export function endOf({ status }: Job): JobCondition | undefined {
  return status.conditions?.find(
    ({ type, status }) => status === "True" && (type === "Complete" || type === "Failed"),
  );
}
