import {
  type DeleteOptions,
  type Eviction,
  getOwn,
  isConflict,
  isNotFound,
  isPodFinished,
  isPodReady,
  matchesLabels,
  type Pod,
  type PodDisruptionBudget,
  PodDisruptionBudgets,
  Pods,
  requirementsOf,
  type Resource,
  StatusError,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import { creationOf } from "../../admission/hooks/attempts";
import type { Kind } from "../../kinds/kind";
import { podDisruptionBudgetKind as budgetKind } from "../../kinds/policy/pod-disruption-budget";
import { fromStored, lookUpAll } from "../../kinds/storage";
import { matchUrl, readObject } from "../decode";
import { deleteObject } from "../delete";
import { validateDeleteOptions } from "../delete-options";
import { forbidden } from "../errors";
import { getObject } from "../object-handlers";
import { type WriteOptions, writeOptions } from "../options";
import { type ApiRequest, type Endpoint, type Handler, successReply } from "../request";
import { type Services, transact } from "../services";

const Evictions: Resource<Eviction> = {
  group: "policy",
  version: "v1",
  kind: "Eviction",
  plural: "eviction",
  namespaced: true,
};

const ATTEMPTS_MAX = 5;
/** The controller clears these as the pods go, so this many mean that it is not running. */
const DISRUPTED_PODS_MAX = 2000;
const DISRUPTED = {
  type: "DisruptionTarget",
  status: "True",
  reason: "EvictionByEvictionAPI",
  message: "Eviction API: evicting",
};

/** `pods/eviction`: a delete that a PodDisruptionBudget can refuse. */
export function evictionEndpoint(services: Services, podKind: Kind<Pod>): Endpoint {
  const evictedKind: Kind<Pod> = {
    ...podKind,
    prepareDeletion(pod) {
      podKind.prepareDeletion?.(pod);
      pod.status.conditions = withCondition(pod.status.conditions, DISRUPTED, timestamp());
    },
  };

  async function evict(request: ApiRequest, how: DeleteOptions, options: WriteOptions): Promise<void> {
    const pod = fromStored(podKind, await getObject(services, podKind, request));
    const { uid, resourceVersion } = pod.metadata;
    const budget = budgetOf(services, pod);
    const isCharged = budget !== undefined && !goesFree(pod, budget);
    if (isCharged) {
      // A delete that would be refused must not cost the budget anything.
      await deleteObject(services, podKind, request, how, { ...options, dryRun: true });
      await charge(services, budget, pod, options);
    }
    // A pod that goes free must not have become ready in the meantime.
    const pinned = { uid, resourceVersion: isCharged ? undefined : resourceVersion };
    const { uid: givenUid, resourceVersion: givenVersion } = how.preconditions ?? {};
    const preconditions = {
      uid: givenUid ?? pinned.uid,
      resourceVersion: givenVersion ?? pinned.resourceVersion,
    };
    await deleteObject(services, evictedKind, request, { ...how, preconditions }, options);
  }

  const create: Handler = async (request) => {
    const asked = writeOptions(request, "CreateOptions");
    const given = await readObject(request, Evictions, asked);
    matchUrl(given, request);
    const eviction = await services.hooks.review(
      creationOf({ resource: Pods, subresource: "eviction", body: Evictions }, given, asked),
    );
    const how = validateDeleteOptions(eviction.deleteOptions ?? {});
    const options = writeOptions(request, "CreateOptions", [
      ...request.query.getAll("dryRun"),
      ...(how.dryRun ?? []),
    ]);
    for (let attempt = 1; ; attempt++) {
      try {
        // Webhooks and policies have judged the eviction, and don't see the delete that it becomes.
        await evict(request, how, { ...options, skipsHooks: "all" });
        return successReply(201, { code: 201 });
      } catch (error) {
        if (!isConflict(error) || attempt === ATTEMPTS_MAX) throw error;
      }
    }
  };
  return { resource: Pods, subresource: "eviction", body: Evictions, handlers: { create } };
}

/** None protects a pod that has not begun to run, or is ending anyway. */
function budgetOf({ store }: Services, pod: Pod): PodDisruptionBudget | undefined {
  const { namespace, labels, deletionTimestamp } = pod.metadata;
  if (deletionTimestamp || isPodFinished(pod) || pod.status.phase === "Pending") return undefined;
  const [budget, another] = lookUpAll(store, PodDisruptionBudgets, { namespace }).filter(
    ({ spec: { selector } }) => selector && matchesLabels(requirementsOf(selector), labels),
  );
  if (another)
    throw new StatusError(
      500,
      "",
      "This pod has more than one PodDisruptionBudget, so it cannot be evicted.",
    );
  return budget;
}

/** An unready pod is not counted as healthy, so its loss takes nothing from a budget that is met without it. */
function goesFree(pod: Pod, { spec, status }: PodDisruptionBudget): boolean {
  const isMet = status.desiredHealthy > 0 && status.currentHealthy >= status.desiredHealthy;
  return !isPodReady(pod) && (isMet || spec.unhealthyPodEvictionPolicy === "AlwaysAllow");
}

/** Checks and lowers the allowance in one commit, so concurrent evictions can't overdraw it through any server. */
async function charge(
  services: Services,
  { metadata }: PodDisruptionBudget,
  pod: Pod,
  options: WriteOptions,
): Promise<void> {
  await transact(services, budgetKind, metadata, options, (current) => {
    const budget = current && fromStored(budgetKind, current);
    // A repeated eviction has paid already.
    if (!budget || getOwn(budget.status.disruptedPods, pod.metadata.name)) return undefined;
    checkAllowance(budget);
    const { status } = budget;
    const now = timestamp();
    status.disruptedPods = { ...status.disruptedPods, [pod.metadata.name]: now };
    if (--status.disruptionsAllowed === 0) {
      const spent = { type: "DisruptionAllowed", status: "False", reason: "InsufficientPods", message: "" };
      status.conditions = withCondition(
        status.conditions,
        { ...spent, observedGeneration: status.observedGeneration, lastTransitionTime: now },
        now,
      );
    }
    return { op: "put", object: budget };
  }).catch((error: unknown) => {
    // A budget that was just deleted protects nothing.
    if (!isNotFound(error)) throw error;
  });
}

function checkAllowance({ metadata: { name, generation = 0 }, status }: PodDisruptionBudget): void {
  const refusal = (why: string, retryAfterSeconds?: number) =>
    new StatusError(
      429,
      "TooManyRequests",
      "Cannot evict pod as it would violate the pod's disruption budget.",
      {
        causes: [{ reason: "DisruptionBudget", message: `The disruption budget ${name} ${why}` }],
        retryAfterSeconds,
      },
    );
  if ((status.observedGeneration ?? 0) < generation)
    throw refusal("is still being processed by the server.", 10);
  if (Object.keys(status.disruptedPods ?? {}).length > DISRUPTED_PODS_MAX) {
    throw forbidden(
      PodDisruptionBudgets,
      name,
      "too many of its evictions have not been confirmed by the controller",
    );
  }
  if (status.disruptionsAllowed <= 0)
    throw refusal(`needs ${status.desiredHealthy} healthy pods and has ${status.currentHealthy} currently`);
}
