// Runs the scheduler's own plugins in the page. They are large, so this file is loaded on first use.
import { type Client, resourcePath } from "@reddwarf/client";
import {
  type ApiList,
  DEFAULT_BRAND,
  DEFAULT_SCHEDULER_NAME,
  isNotFound,
  type ObjectRef,
  type Pod,
  type Resource,
} from "@reddwarf/core";
import {
  defaultConfiguration,
  explainPod,
  likenessOf,
  type NodeExplanation,
  type PodExplanation,
  readCluster,
} from "@reddwarf/scheduler/why";
import { call } from "../api/http";

export interface Explanation extends PodExplanation {
  /** The nodes that refuse the pod, with those that do so alike together, and the nearest to fitting first. */
  readonly refusers: readonly (readonly NodeExplanation[])[];
}

const UNGROUPED_MAX = 6;

export async function explain(pod: Pod, at: string | undefined, signal: AbortSignal): Promise<Explanation> {
  const reader: Pick<Client, "list" | "find"> = {
    list: <T>(resource: Resource<T>, options?: { fieldSelector?: string }) =>
      call<ApiList<T>>(resourcePath(resource, {}, { fieldSelector: options?.fieldSelector, at }), { signal }),
    find: <T>(resource: Resource<T>, ref: ObjectRef) =>
      call<T>(resourcePath(resource, ref), { signal }).catch((error: unknown) => {
        if (!isNotFound(error)) throw error;
        return undefined;
      }),
  };
  const configuration = defaultConfiguration(DEFAULT_SCHEDULER_NAME);
  const explanation = explainPod(
    await readCluster(reader, { configuration, defaultBrand: DEFAULT_BRAND }),
    pod,
  );
  const refusing = explanation.nodes.filter(({ refusals }) => refusals.length > 0);
  const groups = Map.groupBy(refusing, refusing.length > UNGROUPED_MAX ? likenessOf : ({ name }) => name);
  return { ...explanation, refusers: [...groups.values()] };
}
