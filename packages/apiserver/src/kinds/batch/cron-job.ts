import { type CronJob, CronJobs, type JobSpec } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { requireText, validateNotNegative, validateOneOf, validateText } from "../../validation/rules";
import { countColumn, selectorColumn } from "../apps/workload";
import { ageColumn, ageOf, nameColumn, NONE } from "../columns";
import type { Kind } from "../kind";
import { containerColumns } from "../pod/template";
import { podSpecWarnings } from "../pod/warnings";
import { defaultJobSpec, validateJobSpec } from "./job-spec";
import { checkSchedule, checkTimeZone } from "./schedule";

/** Its Jobs get a suffix of 11 characters, and their names must fit in a label. */
const NAME_LENGTH_MAX = 63 - 11;
const COUNTS = ["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"] as const;

export const cronJobKind: Kind<CronJob> = {
  resource: CronJobs,
  shortNames: ["cj"],
  categories: ["all"],

  setDefaults({ spec }) {
    spec.concurrencyPolicy ??= "Allow";
    spec.suspend ??= false;
    spec.successfulJobsHistoryLimit ??= 3;
    spec.failedJobsHistoryLimit ??= 1;
    defaultJobSpec(spec.jobTemplate.spec);
  },
  validate({ metadata, spec }, root) {
    const field = root.at("spec");
    if (metadata.name.length > NAME_LENGTH_MAX)
      root
        .at("metadata")
        .at("name")
        .invalid(metadata.name, `must be no more than ${NAME_LENGTH_MAX} characters`);
    requireText(spec.schedule, field.at("schedule"), checkSchedule);
    validateText(spec.timeZone, field.at("timeZone"), checkTimeZone);
    validateOneOf(spec.concurrencyPolicy, ["Allow", "Forbid", "Replace"], field.at("concurrencyPolicy"));
    for (const key of COUNTS) validateNotNegative(spec[key], field.at(key));
    validateJobTemplate(spec.jobTemplate.spec, field.at("jobTemplate").at("spec"));
  },
  warnings: ({ spec }) =>
    podSpecWarnings(spec.jobTemplate.spec.template.spec, "spec.jobTemplate.spec.template.spec"),

  desiredState: ({ spec }) => spec,
  status: {},
  columns: [
    nameColumn,
    { name: "Schedule", description: "When it starts a Job.", cell: ({ spec }) => spec.schedule },
    {
      name: "Timezone",
      description: "The zone in which its schedule is read.",
      cell: ({ spec }) => spec.timeZone ?? NONE,
    },
    {
      name: "Suspend",
      type: "boolean",
      description: "Whether it is kept from starting Jobs.",
      cell: ({ spec }) => (spec.suspend ? "True" : "False"),
    },
    countColumn("Active", "How many of its Jobs are running.", ({ status }) => status.active?.length),
    {
      name: "Last Schedule",
      description: "The time since it last started a Job.",
      cell: ({ status }, nowMs) => (status.lastScheduleTime ? ageOf(status.lastScheduleTime, nowMs) : NONE),
    },
    ageColumn,
    ...containerColumns<CronJob>(({ spec }) => spec.jobTemplate.spec.template),
    selectorColumn(({ spec }) => spec.jobTemplate.spec.selector),
  ],
};

function validateJobTemplate(spec: JobSpec, field: Field): void {
  validateJobSpec(spec, field);
  if (spec.selector) field.at("selector").invalid(spec.selector, "is generated for each Job");
  if (spec.manualSelector) field.at("manualSelector").notSupported(true, ["false"]);
}
