import {
  type ApiObject,
  type Condition,
  controllerOf,
  controllerReference,
  jsonEqual,
  keyOf,
  type ObjectMeta,
  type Resource,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import { type Fields, ignoreNotFound } from "./client";
import type { ControllerContext } from "./controller";

type Place = Pick<ObjectMeta, "name" | "namespace">;
type StatusOf<T> = T extends { status?: infer Status } ? NonNullable<Status> : never;

export interface ConditionNote {
  readonly status: boolean | "Unknown";
  /** One word in CamelCase. */
  readonly reason: string;
  readonly message?: string;
}

/** The object that is being reconciled, with what a controller does in its name. */
export class Subject<T extends ApiObject> {
  constructor(
    private readonly resource: Resource<T>,
    /** As this subject last wrote it. */
    public object: T,
    private readonly context: ControllerContext,
  ) {}

  /**
   * Applies a dependent, which is deleted with its owner. Unless it says otherwise it takes the owner's name
   * and namespace. An object of that name that the owner doesn't control is left alone, and is an error.
   */
  async own<D extends ApiObject>(
    resource: Resource<D>,
    fields: NoInfer<Fields<D>>,
    { dryRun = false } = {},
  ): Promise<D> {
    const { client } = this.context;
    const wanted = (fields as { metadata?: ObjectMeta }).metadata ?? {};
    const ref = this.refOf(resource, wanted);
    const existing = await client.find(resource, ref);
    if (existing && !this.controls(existing))
      throw new Error(
        `${resource.kind} ${keyOf(ref)} exists, and does not belong to this ${this.resource.kind}`,
      );
    const ownerReferences = [controllerReference(this.resource, this.object)];
    const metadata = { ...wanted, ...ref, ownerReferences, uid: existing?.metadata.uid };
    return client.apply(resource, { ...fields, metadata }, { force: true, dryRun });
  }

  /** The dependent of that name, or of the owner's, as the server has it now. */
  async dependent<D extends ApiObject>(resource: Resource<D>, where: Place = {}): Promise<D | undefined> {
    const existing = await this.context.client.find(resource, this.refOf(resource, where));
    return existing && this.controls(existing) ? existing : undefined;
  }

  /**
   * Deletes a dependent and, before it, what it owns in turn. Resolves with true once it is gone, and with
   * false while it is going. Its deletion wakes a controller that `owns` its kind.
   */
  async drop(resource: Resource, where: Place = {}): Promise<boolean> {
    const { metadata } = (await this.dependent(resource, where)) ?? {};
    if (metadata && !metadata.deletionTimestamp)
      await this.context.client
        .delete(resource, metadata, { propagationPolicy: "Foreground" })
        .catch(ignoreNotFound);
    return !metadata;
  }

  /**
   * Sets fields of the status, and conditions by their type, in one write, or in none if nothing changes.
   * A condition's time moves only with its status.
   */
  async report(
    fields: Partial<Omit<StatusOf<T>, "conditions">>,
    conditions: Readonly<Record<string, ConditionNote>> = {},
  ): Promise<void> {
    const { status: before = {} } = this.object as { status?: { conditions?: Condition[] } };
    const observedGeneration = this.object.metadata.generation;
    let all = before.conditions;
    for (const [type, { status, reason, message = "" }] of Object.entries(conditions)) {
      const condition = { type, status: conditionStatus(status), reason, message, observedGeneration };
      all = withCondition(all, condition as Condition, timestamp());
    }
    const status = { ...before, ...fields, conditions: all };
    if (jsonEqual(status, before)) return;
    this.object = await this.context.client.updateStatus(this.resource, { ...this.object, status });
  }

  /** Records a Normal Event. */
  note(reason: string, message: string): void {
    this.context.events.record(this.resource, this.object, { type: "Normal", reason, message });
  }

  /** Records a Warning Event. */
  warn(reason: string, message: string): void {
    this.context.events.record(this.resource, this.object, { type: "Warning", reason, message });
  }

  private refOf(resource: Resource<unknown>, wanted: Place) {
    const { name = this.object.metadata.name, namespace = this.object.metadata.namespace } = wanted;
    return { name, namespace: resource.namespaced ? namespace : undefined };
  }

  private controls(dependent: ApiObject): boolean {
    return controllerOf(dependent)?.uid === this.object.metadata.uid;
  }
}

function conditionStatus(status: ConditionNote["status"]): string {
  if (status === "Unknown") return status;
  return status ? "True" : "False";
}
