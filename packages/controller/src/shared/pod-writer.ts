import { type ControllerContext, ignoreNotFound } from "@reddwarf/client";
import {
  type ApiObject,
  type Draft,
  formatLabelSelector,
  keyOf,
  type Pod,
  Pods,
  type Resource,
} from "@reddwarf/core";
import { isNamespaceTerminating, isRefusal } from "./errors";
import { inParallel } from "./in-parallel";
import { type Owner, selectorOf } from "./ownership";

export type PodStep =
  { readonly op: "create"; readonly pod: Draft<Pod> } | { readonly op: "delete"; readonly pod: Pod };

export interface Failure {
  readonly reason: "FailedCreate" | "FailedDelete";
  readonly message: string;
}

/** A larger change takes several passes, with a status and a fresh look at the spec between them. */
export const STEPS_PER_PASS_MAX = 1000;
/** A pass that writes more pods than this tells of them in one Event. */
const EVENTS_PER_PASS_MAX = 10;
const BATCH_SIZE = 32;
const BATCHES_AT_ONCE = 2;
const WORDS = {
  create: { done: "Created", doing: "creating", success: "SuccessfulCreate", failure: "FailedCreate" },
  delete: { done: "Deleted", doing: "deleting", success: "SuccessfulDelete", failure: "FailedDelete" },
} as const;

/** Makes and deletes a workload's pods. It ends only when the cache shows its writes, so no pass counts short. */
export class PodWriter<O extends Owner> {
  private readonly pods;
  /** The owners that made a write whose answer was lost. */
  private readonly inDoubt = new Set<string>();

  constructor(
    private readonly resource: Resource<O>,
    private readonly context: ControllerContext,
  ) {
    this.pods = context.watchSet.watch(Pods);
  }

  /** Begins each pass: the cache may not show a write whose answer was lost. */
  async catchUp(owner: O | undefined, key: string): Promise<void> {
    if (owner && this.inDoubt.has(key)) {
      const labelSelector = formatLabelSelector(selectorOf(owner));
      const { items } = await this.context.client.list(Pods, {
        namespace: owner.metadata.namespace,
        labelSelector,
      });
      for (const pod of items) await this.pods.shows(pod);
    }
    this.inDoubt.delete(key);
  }

  /** Deletes come first, so that a quota that refuses new pods holds up nothing else. A refusal is told and thrown. */
  async apply(
    owner: O,
    steps: readonly PodStep[],
    onRefusal?: (failure: Failure) => Promise<void>,
  ): Promise<void> {
    for (const op of ["delete", "create"] as const) {
      try {
        await this.write(
          owner,
          op,
          steps.filter((step) => step.op === op),
        );
      } catch (error) {
        if (isNamespaceTerminating(error)) return;
        if (isRefusal(error)) {
          const { doing, failure: reason } = WORDS[op];
          const message = `Error ${doing}: ${error.message}`;
          this.context.events.record(this.resource, owner, { type: "Warning", reason, message });
          await onRefusal?.({ reason, message: error.message });
        } else this.inDoubt.add(keyOf(owner.metadata));
        throw error;
      }
    }
  }

  private async write(owner: O, op: PodStep["op"], steps: readonly PodStep[]): Promise<void> {
    const { client } = this.context;
    const written: ApiObject[] = [];
    const create = async (drafts: readonly Draft<Pod>[]) => {
      const failures: unknown[] = [];
      for (const outcome of await client.createMany(Pods, drafts)) {
        if (outcome.status === "fulfilled") written.push(outcome.value);
        else failures.push(outcome.reason);
      }
      // A lost answer comes first, since it leaves the owner in doubt.
      if (failures.length > 0) throw failures.find((failure) => !isRefusal(failure)) ?? failures[0];
    };
    const remove = async ({ metadata }: Pod) => {
      const pod = await client.delete(Pods, metadata).catch(ignoreNotFound);
      if (pod) written.push(pod);
    };
    try {
      const drafts = steps.flatMap((step) => (step.op === "create" ? step.pod : []));
      await inParallel(batchesOf(drafts), create, BATCHES_AT_ONCE);
      await inParallel(
        steps.flatMap((step) => (step.op === "delete" ? step.pod : [])),
        remove,
      );
    } finally {
      this.announce(owner, op, written);
      for (const pod of written) await this.pods.shows(pod);
    }
  }

  private announce(owner: O, op: PodStep["op"], pods: readonly ApiObject[]): void {
    const { done, success: reason } = WORDS[op];
    const messages =
      pods.length > EVENTS_PER_PASS_MAX
        ? [`${done} ${pods.length} pods`]
        : pods.map((pod) => `${done} pod: ${pod.metadata.name}`);
    for (const message of messages)
      this.context.events.record(this.resource, owner, { type: "Normal", reason, message });
  }
}

/** The first is alone: what refuses it is likely to refuse them all. */
function batchesOf<T>(items: readonly T[]): T[][] {
  const batches = items.length > 0 ? [items.slice(0, 1)] : [];
  for (let at = 1; at < items.length; at += BATCH_SIZE) batches.push(items.slice(at, at + BATCH_SIZE));
  return batches;
}
