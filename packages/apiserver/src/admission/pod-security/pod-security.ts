import {
  allContainers,
  type ApiObject,
  CronJobs,
  DaemonSets,
  Deployments,
  Jobs,
  jsonEqual,
  Namespaces,
  type Pod,
  Pods,
  PodTemplates,
  type PodTemplateSpec,
  ReplicaSets,
  ReplicationControllers,
  type Resource,
  StatefulSets,
} from "@reddwarf/core";
import { lookUp } from "../../kinds/storage";
import type { Store } from "../../store/store";
import { type AdmissionPlugin, type Attempt, refuse, writes } from "../admission";
import { checkNamespace } from "./namespaces";
import { describeViolations, policyOf, warningPolicyOf } from "./policy";

const WORKLOADS = new Set<Resource>([
  DaemonSets,
  Deployments,
  Jobs,
  ReplicaSets,
  ReplicationControllers,
  StatefulSets,
]);

/** Holds pods to the Pod Security level that their namespace's labels name. Workloads are only warned. */
export function podSecurity(store: Store): AdmissionPlugin {
  const labelsFor = ({ object }: Attempt) =>
    lookUp(store, Namespaces, { name: object.metadata.namespace ?? "" })?.metadata.labels;

  function warn(attempt: Attempt, pod: PodTemplateSpec): void {
    const violations = describeViolations(pod, warningPolicyOf(labelsFor(attempt)));
    if (violations) attempt.options.warnings.add(`would violate ${violations}`);
    const { auditAnnotations } = attempt.options;
    const audited = auditAnnotations && describeViolations(pod, policyOf(labelsFor(attempt), "audit"));
    if (audited)
      auditAnnotations.set("pod-security.kubernetes.io/audit-violations", `would violate ${audited}`);
  }

  function checkPod(attempt: Attempt<Pod>): void {
    const { object, old } = attempt;
    // A pod from before the label must still be able to take new labels, and to lose its finalizers.
    if (old && jsonEqual(imagesOf(object), imagesOf(old))) return;
    const violations = describeViolations(object, policyOf(labelsFor(attempt), "enforce"));
    if (violations) refuse(attempt, `violates ${violations}`);
    warn(attempt, object);
  }

  return {
    validate(attempt) {
      if (writes(attempt, Namespaces)) checkNamespace(store, attempt);
      if (attempt.operation === "delete" || attempt.subresource === "status") return;
      if (writes(attempt, Pods)) checkPod(attempt);
      const template = attempt.subresource ? undefined : templateOf(attempt);
      if (template) warn(attempt, template);
    },
  };
}

/** Of what an update can change, only these bring new code into a pod. */
function imagesOf({ spec }: Pod): unknown {
  return [...allContainers(spec), ...(spec.ephemeralContainers ?? [])].map(({ image }) => image);
}

function templateOf(attempt: Attempt): PodTemplateSpec | undefined {
  if (writes(attempt, PodTemplates)) return attempt.object.template;
  if (writes(attempt, CronJobs)) return attempt.object.spec.jobTemplate.spec.template;
  if (!WORKLOADS.has(attempt.resource)) return undefined;
  return (attempt.object as ApiObject & { spec: { template?: PodTemplateSpec } }).spec.template;
}
