// The annotations through which a Deployment, its ReplicaSets and `kubectl rollout` understand each other.
import type { Deployment, ObjectMeta, ReplicaSet } from "@reddwarf/core";
import { oldestFirst } from "../shared/order";
import { isSameTemplate } from "./template";

export const REVISION = "deployment.kubernetes.io/revision";
/** The revisions that a ReplicaSet had before a rollback gave it a new one. */
export const REVISION_HISTORY = "deployment.kubernetes.io/revision-history";
/** The Deployment's size, without and with its surge, when it last sized a ReplicaSet. */
export const DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas";
export const MAX_REPLICAS = "deployment.kubernetes.io/max-replicas";

const NOT_INHERITED = [
  REVISION,
  REVISION_HISTORY,
  DESIRED_REPLICAS,
  MAX_REPLICAS,
  "kubectl.kubernetes.io/last-applied-configuration",
];
const HISTORY_LENGTH_MAX = 100;

export function numberIn({ metadata }: { metadata: ObjectMeta }, annotation: string): number | undefined {
  const text = metadata.annotations?.[annotation] ?? "";
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

export const revisionOf = (object: { metadata: ObjectMeta }) => numberIn(object, REVISION) ?? 0;

export interface Generations {
  /** The one with the Deployment's template. */
  readonly current: ReplicaSet | undefined;
  /** The others, lowest revision first. */
  readonly old: readonly ReplicaSet[];
}

export function generationsOf({ spec }: Deployment, sets: readonly ReplicaSet[]): Generations {
  const current = sets.toSorted(oldestFirst).find((set) => isSameTemplate(set.spec.template, spec.template));
  const old = sets.filter((set) => set !== current);
  return { current, old: old.sort((a, b) => revisionOf(a) - revisionOf(b) || oldestFirst(a, b)) };
}

/** The current ReplicaSet has the highest revision, and the Deployment's annotations, such as the change's cause. */
export function currentAnnotations(
  deployment: Deployment,
  current: ReplicaSet,
  old: readonly ReplicaSet[],
): Record<string, string> {
  const inherited = Object.entries(deployment.metadata.annotations ?? {}).filter(
    ([key]) => !NOT_INHERITED.includes(key),
  );
  const annotations = { ...current.metadata.annotations, ...Object.fromEntries(inherited) };
  const [revision, next] = [revisionOf(current), Math.max(0, ...old.map(revisionOf)) + 1];
  if (revision >= next) return annotations;
  if (revision > 0) {
    const earlier = annotations[REVISION_HISTORY]?.split(",") ?? [];
    annotations[REVISION_HISTORY] = [...earlier, revision].slice(-HISTORY_LENGTH_MAX).join();
  }
  return { ...annotations, [REVISION]: String(next) };
}
