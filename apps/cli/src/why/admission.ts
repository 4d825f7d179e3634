// What the server would make of an object, found by dry runs.
import { randomUUID } from "node:crypto";
import { readPodManifest } from "@reddwarf/apiserver/pod-manifest";
import { type Client, resourcePath } from "@reddwarf/client";
import {
  type ApiObject,
  apiVersionOf,
  cloneJson,
  type Draft,
  isAlreadyExists,
  isNotFound,
  type Json,
  Namespaces,
  type ObjectMeta,
  type Pod,
  Pods,
  type PodSpec,
  type PodTemplateSpec,
  type PriorityClass,
  PriorityClasses,
  type Resource,
  RuntimeClasses,
  ServiceAccounts,
  StatusError,
  timestamp,
} from "@reddwarf/core";
import type { Manifest } from "./manifests";

export interface Admitted<T> {
  readonly object: T;
  /** Why the server would refuse it, although it is valid. */
  readonly refusal?: string;
  /** Why the server could not be asked. */
  readonly unasked?: string;
}

/** Without what an object that was saved from a cluster has brought along. */
export function asNew<T extends { metadata: ObjectMeta }>(draft: T): T & ApiObject {
  const { name, generateName, namespace, labels, annotations, ownerReferences } = draft.metadata;
  const identity = {
    name: name ?? `${generateName ?? ""}xxxxx`,
    uid: randomUUID(),
    creationTimestamp: timestamp(),
  };
  const metadata = { ...identity, namespace, labels, annotations, ownerReferences, resourceVersion: "" };
  return { ...draft, metadata, status: {} };
}

export class Admission {
  constructor(
    private readonly client: Client,
    private readonly manifests: readonly Manifest[],
  ) {}

  /** Throws a StatusError for an object that is not valid. */
  async of<T extends ApiObject>(resource: Resource<T>, object: T): Promise<Admitted<T>> {
    try {
      const admitted = await this.dryRun(resource, object);
      const { labels, annotations } = admitted.metadata;
      return { object: { ...admitted, metadata: { ...object.metadata, labels, annotations } } };
    } catch (error) {
      if (!(error instanceof StatusError) || error.code === 422 || error.code === 401) throw error;
      const isUnasked =
        / cannot create resource |does not support dry run/.test(error.message) ||
        this.awaitsFile(object, error);
      return isUnasked ? { object, unasked: error.message } : { object, refusal: error.message };
    }
  }

  /** The server can't know of an account or a priority class that is in the same file. */
  async ofPod(sample: Draft<Pod>): Promise<Admitted<PodTemplateSpec>> {
    const pod = asNew(cloneJson({ spec: { containers: [] }, ...sample })) as Pod;
    const { spec } = pod;
    const ownClass = this.named(PriorityClasses, spec.priorityClassName);
    if (ownClass) spec.priorityClassName = spec.priority = spec.preemptionPolicy = undefined;
    if (this.named(ServiceAccounts, spec.serviceAccountName))
      spec.serviceAccountName = spec.serviceAccount = undefined;
    const answer = await this.of(Pods, pod);
    const isAdmitted = !answer.refusal && !answer.unasked;
    const admitted = isAdmitted
      ? answer.object
      : readPodManifest(cloneJson(withKind(Pods, pod)) as unknown as Json).object;
    const priorityClass = ownClass ?? (isAdmitted ? undefined : await this.priorityClassOf(pod));
    const priority = priorityClass && {
      priority: priorityClass.value,
      preemptionPolicy: priorityClass.preemptionPolicy,
    };
    const { labels, annotations } = admitted.metadata;
    return {
      ...answer,
      object: { metadata: { labels, annotations }, spec: { ...admitted.spec, ...priority } },
    };
  }

  /** Whether the refusal is for want of something that applying the file would make. */
  private awaitsFile({ metadata, spec }: ApiObject & { spec?: PodSpec }, error: StatusError): boolean {
    if (isNotFound(error)) return Boolean(this.named(Namespaces, metadata.namespace));
    return (
      error.message.includes("RuntimeClass") && Boolean(this.named(RuntimeClasses, spec?.runtimeClassName))
    );
  }

  private async priorityClassOf({
    spec: { priorityClassName: name },
  }: Pod): Promise<PriorityClass | undefined> {
    return name ? this.client.find(PriorityClasses, { name }).catch(() => undefined) : undefined;
  }

  private named<T>(resource: Resource<T>, name: string | undefined): T | undefined {
    return this.manifests.find((each) => each.resource === resource && each.object.metadata.name === name)
      ?.object as T | undefined;
  }

  /** The only request of `why` that is no read. An object that exists is tried under another name. */
  private async dryRun<T extends ApiObject>(resource: Resource<T>, object: T): Promise<T> {
    const { name, namespace, labels, annotations } = object.metadata;
    const path = resourcePath(resource, { namespace }, { dryRun: "All" });
    const tryAs = async (naming: ObjectMeta) => {
      const body = withKind(resource, { ...object, metadata: { ...naming, namespace, labels, annotations } });
      return (await this.client.transport.request("POST", path, body)) as T;
    };
    return tryAs({ name }).catch((error: unknown) => {
      if (isAlreadyExists(error)) return tryAs({ generateName: `${name.slice(0, 40)}x-` });
      throw error;
    });
  }
}

function withKind<T extends object>(resource: Resource<unknown>, object: T): T {
  return { ...object, apiVersion: apiVersionOf(resource), kind: resource.kind };
}
