// What a Job writes on its pods, and reads back.
import { type Container, type Draft, type Job, Jobs, type Pod } from "@reddwarf/core";
import { podFrom } from "../shared/pods";

/** Keeps a pod until its Job has counted it. */
export const TRACKING_FINALIZER = "batch.kubernetes.io/job-tracking";
const BUILT_IN_MANAGER = "kubernetes.io/job-controller";
const INDEX = "batch.kubernetes.io/job-completion-index";
const FAILURES = "batch.kubernetes.io/job-index-failure-count";
const IGNORED_FAILURES = "batch.kubernetes.io/job-index-ignored-failure-count";
const INDEX_VARIABLE = "JOB_COMPLETION_INDEX";
/** The server cuts a longer `generateName`, and the index would be what it cuts. */
const NAME_PREFIX_LENGTH_MAX = 58;

/** How often an index has failed. */
export interface Failures {
  readonly counted: number;
  readonly ignored: number;
}

export function isTracked({ metadata }: Pod): boolean {
  return metadata.finalizers?.includes(TRACKING_FINALIZER) ?? false;
}

export function isManagedHere({ spec }: Job): boolean {
  return (spec.managedBy ?? BUILT_IN_MANAGER) === BUILT_IN_MANAGER;
}

export function isIndexed({ spec }: Job): boolean {
  return spec.completionMode === "Indexed";
}

/** Undefined unless the Job has that index. */
export function indexOf(job: Job, pod: Pod): number | undefined {
  const index = numberOn(pod, INDEX);
  return isIndexed(job) && index !== undefined && index < (job.spec.completions ?? 0) ? index : undefined;
}

/** Those of its index before this pod. */
export function failuresBefore(pod: Pod): Failures {
  return { counted: numberOn(pod, FAILURES) ?? 0, ignored: numberOn(pod, IGNORED_FAILURES) ?? 0 };
}

function numberOn({ metadata }: Pod, annotation: string): number | undefined {
  const text = metadata.annotations?.[annotation] ?? "";
  return /^\d{1,10}$/.test(text) ? Number(text) : undefined;
}

export function podFor(job: Job): Draft<Pod> {
  const { metadata, spec } = podFrom(job.spec.template, Jobs, job);
  const finalizers = [...new Set([...(metadata.finalizers ?? []), TRACKING_FINALIZER])];
  return { metadata: { ...metadata, finalizers }, spec };
}

export function indexedPodFor(job: Job, index: number, failures: Failures): Draft<Pod> {
  const { metadata } = podFor(job);
  const { spec } = job.spec.template;
  const suffix = `-${index}-`;
  return {
    metadata: {
      ...metadata,
      generateName: job.metadata.name.slice(0, NAME_PREFIX_LENGTH_MAX - suffix.length) + suffix,
      labels: { ...metadata.labels, [INDEX]: String(index) },
      annotations: {
        ...metadata.annotations,
        [INDEX]: String(index),
        ...(job.spec.backoffLimitPerIndex !== undefined && { [FAILURES]: String(failures.counted) }),
        ...(failures.ignored > 0 && { [IGNORED_FAILURES]: String(failures.ignored) }),
      },
    },
    spec: {
      ...spec,
      hostname: `${job.metadata.name}-${index}`,
      initContainers: spec.initContainers?.map(withIndexVariable),
      containers: spec.containers.map(withIndexVariable),
    },
  };
}

function withIndexVariable(container: Container): Container {
  const { env = [] } = container;
  if (env.some(({ name }) => name === INDEX_VARIABLE)) return container;
  const valueFrom = { fieldRef: { fieldPath: `metadata.labels['${INDEX}']` } };
  return { ...container, env: [...env, { name: INDEX_VARIABLE, valueFrom }] };
}
