// The pods and claims that the controllers would make for a workload, for those who ask before they apply it.
import {
  type ApiObject,
  type CronJob,
  CronJobs,
  type DaemonSet,
  DaemonSets,
  type Deployment,
  Deployments,
  type Draft,
  type Job,
  Jobs,
  type LabelSelector,
  type Node,
  type PersistentVolumeClaim,
  type Pod,
  type PodTemplateSpec,
  type ReplicaSet,
  ReplicaSets,
  type ReplicationController,
  ReplicationControllers,
  type Resource,
  type StatefulSet,
  StatefulSets,
} from "@reddwarf/core";
import { fitFor, podFor as daemonPodFor } from "./daemon-set/placement";
import { HASH_LABEL, templateHash, withHash } from "./deployment/template";
import { podFor as jobPodFor } from "./job/pods";
import { podFrom } from "./shared/pods";
import { claimFrom } from "./stateful-set/claims";
import { podFor as memberFor, rangeOf } from "./stateful-set/identity";

export { claimsFor as ephemeralClaimsOf } from "./ephemeral-volume/controller";

export interface Preview {
  /** A pod to show to admission. */
  readonly sample: Draft<Pod>;
  /** The pods that run at one time, given what admission made of the sample. */
  readonly podsLike: (admitted: PodTemplateSpec, nodes: readonly Node[], defaultBrand: string) => Replicas;
  readonly claimsOf?: (podName: string) => Draft<PersistentVolumeClaim>[];
  readonly selector?: LabelSelector;
  readonly isSuspended?: boolean;
}

interface Replicas {
  readonly count: number;
  readonly at: (index: number) => Draft<Pod>;
}

function alike(sample: Draft<Pod>, count = 1): Preview {
  return {
    sample,
    podsLike: ({ metadata, spec }) => ({
      count,
      at: () => ({ metadata: { ...sample.metadata, ...metadata }, spec }),
    }),
  };
}

function replicaSet(set: ReplicaSet): Preview {
  const {
    template = { spec: { containers: [] } },
    replicas,
    selector,
  } = set.spec as Partial<Deployment["spec"]>;
  return { ...alike(podFrom(template, ReplicaSets, set), replicas), selector };
}

function deployment({ metadata, spec }: Deployment): Preview {
  const hash = templateHash(spec.template);
  const selector = { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, [HASH_LABEL]: hash } };
  const template = withHash(spec.template, hash);
  const set = {
    metadata: { ...metadata, name: `${metadata.name}-${hash}` },
    spec: { ...spec, selector, template },
  };
  return replicaSet({ ...set, status: { replicas: 0 } });
}

function replicationController(controller: ReplicationController): Preview {
  const { template = { spec: { containers: [] } }, replicas, selector } = controller.spec;
  const sample = podFrom(template, ReplicationControllers, controller);
  return { ...alike(sample, replicas), selector: { matchLabels: selector ?? template.metadata?.labels } };
}

function statefulSet(set: StatefulSet): Preview {
  const { start, end } = rangeOf(set);
  const { template, selector, volumeClaimTemplates = [] } = set.spec;
  const name = templateHash(template);
  return {
    sample: memberFor(set, start, { name, template }),
    podsLike: (admitted) => ({
      count: end - start,
      at: (index) => memberFor(set, start + index, { name, template: admitted }),
    }),
    claimsOf: (podName) => volumeClaimTemplates.map((each) => claimFrom(each, set, podName)),
    selector,
  };
}

function daemonSet(set: DaemonSet): Preview {
  return {
    sample: podFrom(set.spec.template, DaemonSets, set),
    podsLike(template, nodes, defaultBrand) {
      const admitted = { ...set, spec: { ...set.spec, template } };
      const fitOf = fitFor(admitted, defaultBrand);
      const names = nodes.filter((node) => fitOf(node) === "wanted").map(({ metadata }) => metadata.name);
      const hash = templateHash(template);
      return { count: names.length, at: (index) => daemonPodFor(admitted, hash, names[index] ?? "") };
    },
    selector: set.spec.selector,
  };
}

function job(object: Job): Preview {
  const { parallelism = 1, completions = Infinity, suspend } = object.spec;
  return { ...alike(jobPodFor(object), Math.min(parallelism, completions)), isSuspended: suspend };
}

function cronJob({ metadata, spec }: CronJob): Preview {
  const run = job({ metadata, spec: spec.jobTemplate.spec } as Job);
  return { ...run, isSuspended: Boolean(spec.suspend) || run.isSuspended };
}

function entry<T>(resource: Resource<T>, preview: (workload: T) => Preview) {
  return [resource, preview] as unknown as [Resource, (workload: ApiObject) => Preview];
}

export const PREVIEWS: ReadonlyMap<Resource, (workload: ApiObject) => Preview> = new Map([
  entry(Deployments, deployment),
  entry(ReplicaSets, replicaSet),
  entry(ReplicationControllers, replicationController),
  entry(StatefulSets, statefulSet),
  entry(DaemonSets, daemonSet),
  entry(Jobs, job),
  entry(CronJobs, cronJob),
]);
