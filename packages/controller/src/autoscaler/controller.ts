import { type Outcome, resourcePath, runController } from "@reddwarf/client";
import {
  type HorizontalPodAutoscaler,
  HorizontalPodAutoscalers,
  isConflict,
  jsonEqual,
  type LabelRequirement,
  matchesLabels,
  parseLabelSelector,
  type Pod,
  Pods,
  type Resource,
  type Scale,
  timestamp,
} from "@reddwarf/core";
import type { Context } from "../context";
import { byNamespace } from "../shared/ownership";
import { writeStatus } from "../shared/status";
import { firstHistory, type History, withChange, withRecommendation } from "./behavior";
import { fault, finding, type Plan, plan, planBySize } from "./plan";
import { type Result, statusOf } from "./status";
import type { PodMetrics } from "./usage";

const PERIOD_MS = 15_000;
const POD_METRICS: Resource<PodMetrics> = {
  group: "metrics.k8s.io",
  version: "v1beta1",
  kind: "PodMetrics",
  plural: "pods",
  namespaced: true,
};

/** What is kept of an autoscaler from one pass to the next. */
interface Memory {
  readonly uid: string;
  history?: History;
  selector?: LabelRequirement[];
  last?: { readonly spec: object; readonly atMs: number };
}

/** For `.catch`, where a failure is to be shown in a condition. After a conflict the pass is just made again. */
function asValue(error: unknown): Error {
  if (error instanceof Error && !isConflict(error)) return error;
  throw error;
}

export function runAutoscalers(context: Context): Promise<void> {
  const reconciler = new Reconciler(context);
  return runController(
    {
      name: "autoscaler",
      for: HorizontalPodAutoscalers,
      reconcile: (autoscaler, key) => reconciler.reconcile(autoscaler, key),
    },
    context,
  );
}

class Reconciler {
  private readonly memories = new Map<string, Memory>();

  constructor(private readonly context: Context) {}

  async reconcile(autoscaler: HorizontalPodAutoscaler | undefined, key: string): Promise<Outcome> {
    if (this.memories.get(key)?.uid !== autoscaler?.metadata.uid) this.memories.delete(key);
    if (!autoscaler) return;
    const memory = this.memories.get(key) ?? { uid: autoscaler.metadata.uid };
    this.memories.set(key, memory);
    // Each status that is written wakes us, and would be followed by another with newer figures.
    const sinceMs =
      memory.last && jsonEqual(memory.last.spec, autoscaler.spec) ? Date.now() - memory.last.atMs : Infinity;
    if (sinceMs >= 0 && sinceMs < PERIOD_MS) return { requeueAfterMs: PERIOD_MS - sinceMs };

    const result = await this.scale(autoscaler, memory);
    for (const { reason, message } of result.findings.filter(({ isFault }) => isFault))
      this.context.events.record(HorizontalPodAutoscalers, autoscaler, { type: "Warning", reason, message });
    await writeStatus(
      HorizontalPodAutoscalers,
      autoscaler,
      statusOf(autoscaler, result, Date.now()),
      this.context,
    );
    memory.last = { spec: autoscaler.spec, atMs: Date.now() };
    return { requeueAfterMs: PERIOD_MS };
  }

  private async scale(autoscaler: HorizontalPodAutoscaler, memory: Memory): Promise<Result> {
    const { client, events } = this.context;
    const { spec } = autoscaler;
    memory.selector = undefined;
    const target = await this.readScale(autoscaler).catch(asValue);
    if (target instanceof Error)
      return { findings: [fault("AbleToScale", "FailedGetScale", target.message)] };
    const { path, scale } = target;
    const current = scale.spec.replicas ?? 0;
    memory.history ??= firstHistory(current, Date.now());
    const decided =
      planBySize(spec, current) ?? (await this.planByMetrics(autoscaler, scale, memory, memory.history));
    const { replicas, recommended, currentMetrics, cause = "" } = decided;
    if (recommended !== undefined)
      memory.history = withRecommendation(memory.history, spec, { atMs: Date.now(), replicas: recommended });
    const findings = [
      finding("AbleToScale", true, "SucceededGetScale", "the target's size was read"),
      ...decided.findings,
    ];
    const result = { currentReplicas: current, desiredReplicas: replicas, currentMetrics, findings };
    if (replicas === current) return result;

    const answer = await client.transport
      .request("PUT", path, { ...scale, spec: { replicas } })
      .catch(asValue);
    if (answer instanceof Error)
      return {
        ...result,
        findings: [...findings, fault("AbleToScale", "FailedUpdateScale", answer.message)],
      };
    memory.history = withChange(memory.history, { atMs: Date.now(), replicas: replicas - current });
    const message = `New size: ${replicas}; reason: ${cause}`;
    events.record(HorizontalPodAutoscalers, autoscaler, {
      type: "Normal",
      reason: "SuccessfulRescale",
      message,
    });
    findings.push(finding("AbleToScale", true, "SucceededRescale", `the target was scaled to ${replicas}`));
    return { ...result, lastScaleTime: timestamp() };
  }

  private async readScale({
    metadata,
    spec,
  }: HorizontalPodAutoscaler): Promise<{ path: string; scale: Scale }> {
    const { client, kinds } = this.context;
    const { apiVersion = "", kind, name } = spec.scaleTargetRef;
    await kinds.listed;
    const resource = kinds.resourceOf({ apiVersion, kind });
    // Whoever may write an autoscaler in one namespace must not reach beyond it.
    if (!resource?.namespaced) throw new Error(`no namespaced kind ${kind} is served in "${apiVersion}"`);
    const path = resourcePath(resource, { namespace: metadata.namespace, name, subresource: "scale" });
    return { path, scale: (await client.transport.read(path)) as Scale };
  }

  private async planByMetrics(
    autoscaler: HorizontalPodAutoscaler,
    { spec, status: { selector: labelSelector } }: Scale,
    memory: Memory,
    history: History,
  ): Promise<Plan> {
    const { client, watchSet } = this.context;
    const { namespace = "" } = autoscaler.metadata;
    const replicas = spec.replicas ?? 0;
    const stuck = (reason: string, message: string) => ({
      replicas,
      findings: [fault("ScalingActive", reason, message)],
    });
    const selector = (memory.selector = selectorIn(labelSelector));
    if (!selector) return stuck("InvalidSelector", "the target's scale has no valid selector for its pods");
    const inNamespace = watchSet.watch(Pods).cache.index(byNamespace)(namespace);
    const pods = inNamespace.filter(({ metadata }) => matchesLabels(selector, metadata.labels));
    const rival = this.rivalFor(namespace, pods, memory);
    if (rival) return stuck("AmbiguousSelector", `the autoscaler ${rival} selects some of the same pods`);

    const answer = await client.list(POD_METRICS, { namespace, labelSelector }).catch(asValue);
    if (answer instanceof Error) return stuck("FailedGetResourceMetric", answer.message);
    const metrics = new Map(answer.items.map((item) => [item.metadata.name, item]));
    return plan(autoscaler.spec, { replicas, pods, metrics }, history, Date.now());
  }

  private rivalFor(namespace: string, pods: readonly Pod[], own: Memory): string | undefined {
    for (const [key, { uid, selector }] of this.memories) {
      if (uid === own.uid || !selector || !key.startsWith(`${namespace}/`)) continue;
      if (pods.some(({ metadata }) => matchesLabels(selector, metadata.labels))) return key;
    }
    return undefined;
  }
}

/** A custom kind's selector is whatever its controller wrote. */
function selectorIn(text: string | undefined): LabelRequirement[] | undefined {
  try {
    return text?.trim() ? parseLabelSelector(text) : undefined;
  } catch {
    return undefined;
  }
}
