import {
  checkDnsLabel,
  isConditionTrue,
  type Job,
  Jobs,
  type JobSpec,
  matchesLabels,
  type PodTemplateSpec,
  jsonEqual,
  requirementsOf,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { isValidSelector, validateLabelSelector } from "../../validation/label-selector";
import { INT32_MAX, validateImmutable } from "../../validation/rules";
import { validateSelects, WORKLOAD_COLUMNS, workloadWarnings } from "../apps/workload";
import { ageColumn, formatAge, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { defaultJobSpec, validateJobSpec } from "./job-spec";
import { validateJobStatus } from "./job-status";

const UID_LABEL = "batch.kubernetes.io/controller-uid";
const FIXED = [
  "selector",
  "completionMode",
  "podFailurePolicy",
  "backoffLimitPerIndex",
  "managedBy",
  "successPolicy",
] as const;

export const jobKind: Kind<Job> = {
  resource: Jobs,
  categories: ["all"],
  orphansByDefault: true,

  setDefaults({ metadata, spec }) {
    if (spec.parallelism === undefined) spec.completions ??= 1;
    spec.parallelism ??= 1;
    spec.backoffLimit ??= spec.backoffLimitPerIndex === undefined ? 6 : INT32_MAX;
    spec.completionMode ??= "NonIndexed";
    spec.suspend ??= false;
    spec.manualSelector ??= false;
    spec.podReplacementPolicy ??= spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed";
    // The two share one map, so that the Job also gets the labels that are generated for its pods.
    metadata.labels ??= spec.template.metadata?.labels;
    defaultJobSpec(spec);
  },
  prepareCreate(job) {
    const { metadata, spec } = job;
    if (spec.manualSelector) return;
    const labels = ((spec.template.metadata ??= {}).labels ??= {});
    for (const [key, value] of Object.entries(generatedLabels(job))) labels[key] ??= value;
    ((spec.selector ??= {}).matchLabels ??= {})[UID_LABEL] ??= metadata.uid;
    metadata.labels ??= labels;
  },
  validate(job, root) {
    const { spec } = job;
    const field = root.at("spec");
    validateJobSpec(spec, field);
    if (!spec.manualSelector) validateGeneratedSelector(job, field);
    if (!spec.selector) field.at("selector").required();
    validateLabelSelector(spec.selector, field.at("selector"));
    if (isValidSelector(spec.selector)) validateSelects(spec.selector, spec.template, field.at("template"));
  },
  validateCreate({ metadata, spec }, root) {
    const lastHostname =
      spec.completionMode === "Indexed" &&
      spec.completions &&
      spec.completions > 0 &&
      `${metadata.name}-${spec.completions - 1}`;
    const problem = lastHostname && checkDnsLabel(lastHostname);
    if (problem)
      root.at("metadata").at("name").invalid(metadata.name, `the host name ${lastHostname} ${problem}`);
  },
  validateUpdate({ spec }, old, root) {
    const field = root.at("spec");
    validateImmutable(spec, old.spec, FIXED, field);
    validateCompletionsUpdate(spec, old.spec, field);
    // Whoever queues a Job may steer its pods until it first starts.
    const fixed =
      old.spec.suspend && !old.status.startTime ? withoutPlacement : (template: PodTemplateSpec) => template;
    if (!jsonEqual(fixed(spec.template), fixed(old.spec.template)))
      field.at("template").invalid(spec.template, "field is immutable");
  },
  warnings: workloadWarnings,

  desiredState: ({ spec }) => spec,
  status: { validate: validateJobStatus },
  selectableFields: { "status.successful": ({ status }) => String(status.succeeded ?? 0) },
  columns: [
    nameColumn,
    { name: "Status", description: "Whether it runs, or how it ended.", cell: statusCell },
    {
      name: "Completions",
      description: "How many of the pods that must succeed have.",
      cell: completionsCell,
    },
    { name: "Duration", description: "For how long it ran, or has been running.", cell: durationCell },
    ageColumn,
    ...WORKLOAD_COLUMNS,
  ],
};

function generatedLabels({ metadata: { name, uid } }: Job): Record<string, string> {
  return { [UID_LABEL]: uid, "batch.kubernetes.io/job-name": name, "controller-uid": uid, "job-name": name };
}

/** Without `manualSelector`, a Job can select only pods of its own. */
function validateGeneratedSelector(job: Job, field: Field): void {
  const { selector = {}, template } = job.spec;
  const expected = generatedLabels(job);
  for (const [key, value] of Object.entries(expected)) {
    const given = template.metadata?.labels?.[key];
    const at = field.at("template").at("metadata").at("labels").key(key);
    if (given === undefined) at.required(`must be '${value}'`);
    else if (given !== value) at.invalid(given, `must be '${value}'`);
  }
  if (isValidSelector(selector) && !matchesLabels(requirementsOf(selector), expected))
    field.at("selector").invalid(selector, "a selector of your own needs manualSelector");
}

function validateCompletionsUpdate(spec: JobSpec, old: JobSpec, field: Field): void {
  if (spec.completionMode !== "Indexed") {
    validateImmutable(spec, old, ["completions"], field);
    return;
  }
  if (
    spec.completions === undefined ||
    spec.completions === old.completions ||
    spec.completions === spec.parallelism
  )
    return;
  field
    .at("completions")
    .invalid(spec.completions, "can only change together with parallelism, and to the same value");
}

function withoutPlacement({ metadata = {}, spec }: PodTemplateSpec): object {
  const { labels, annotations, ...otherMetadata } = metadata;
  const { nodeSelector, tolerations, schedulingGates, affinity = {}, ...otherSpec } = spec;
  const { nodeAffinity, ...podAffinities } = affinity;
  return [otherMetadata, otherSpec, podAffinities];
}

function statusCell({ metadata, status }: Job): string {
  const firstTrue = (...types: string[]) => types.find((type) => isConditionTrue(status.conditions, type));
  return (
    firstTrue("Complete", "Failed") ??
    (metadata.deletionTimestamp
      ? "Terminating"
      : firstTrue("Suspended", "FailureTarget", "SuccessCriteriaMet")) ??
    "Running"
  );
}

function completionsCell({ spec: { completions, parallelism = 0 }, status: { succeeded = 0 } }: Job): string {
  return `${succeeded}/${completions ?? (parallelism > 1 ? `1 of ${parallelism}` : 1)}`;
}

function durationCell({ status: { startTime, completionTime } }: Job, nowMs: number): string {
  return startTime
    ? formatAge((completionTime ? Date.parse(completionTime) : nowMs) - Date.parse(startTime))
    : "";
}
