// Places the pods of workloads that are not applied yet, one by one, as the scheduler would.
import { type LabelRequirement, type ObjectRef, type PersistentVolumeClaim, type Pod } from "@reddwarf/core";
import { volumeChooserFor } from "../volumes/chooser";
import type { ClusterView } from "./cluster-view";
import { destinationOf, explainPod, refOf } from "./explain-pod";
import type { Hold, PodExplanation, WorkloadExplanation } from "./explanation";
import { holdsOn } from "./holds";
import { addNewClaim } from "./new-claims";

export interface Workload extends ObjectRef {
  readonly kind: string;
  readonly replicas: number;
  /** A pod, which has a uid but no resourceVersion, and the claims that would be made for it. */
  readonly replicaAt: (index: number) => { pod: Pod; claims: readonly PersistentVolumeClaim[] };
  /** Each pod is meant for a node of its own, so one that doesn't fit says nothing about the next. */
  readonly isOnePerNode?: boolean;
  /** Of its pods, where the scheduler spreads them by default. */
  readonly selector?: readonly LabelRequirement[];
  readonly holds: readonly Hold[];
  readonly assumptions: readonly string[];
}

/** They compete for the same room: by priority, and then in their order. */
export function explainWorkloads(view: ClusterView, workloads: readonly Workload[]): WorkloadExplanation[] {
  const rollouts = workloads.map((workload) => new Rollout(view, workload));
  const queue = rollouts.toSorted((a, b) => b.priority - a.priority);
  // A pod may need the company of one that comes later.
  while (queue.filter((rollout) => rollout.advance()).length > 0);
  return rollouts.map((rollout) => rollout.explain());
}

class Rollout {
  readonly priority: number;
  /** The indexes that were tried in vain, and the first that was never tried. */
  private waiting: number[] = [];
  private untried = 0;
  private first: PodExplanation | undefined;
  private readonly placed: string[] = [];
  private readonly victims: ObjectRef[] = [];
  private readonly assumptions: Set<string>;

  constructor(
    private readonly view: ClusterView,
    private readonly workload: Workload,
  ) {
    this.priority = workload.replicas > 0 ? (workload.replicaAt(0).pod.spec.priority ?? 0) : 0;
    this.assumptions = new Set(workload.assumptions);
  }

  /** Places all that fit now. Returns whether there were any. */
  advance(): boolean {
    const { replicas, isOnePerNode } = this.workload;
    const before = this.placed.length;
    this.waiting = this.waiting.filter((index) => !this.place(index));
    for (; this.untried < replicas && (isOnePerNode || this.waiting.length === 0); this.untried++)
      if (!this.place(this.untried)) this.waiting.push(this.untried);
    return this.placed.length > before;
  }

  explain(): WorkloadExplanation {
    const { view, workload } = this;
    const { kind, replicas, holds } = workload;
    const [next] = this.waiting;
    const pod = next === undefined ? this.first : explainPod(view, this.prepare(next), holds);
    const staying = this.placed.flatMap((uid) => view.snapshot.pods.get(uid) ?? []);
    const counts = new Map<string, number>();
    for (const { nodeName } of staying) counts.set(nodeName, (counts.get(nodeName) ?? 0) + 1);
    return {
      kind,
      ...refOf(workload),
      replicas,
      fitting: staying.length,
      placements: [...counts].map(([node, pods]) => ({ node, pods })).sort((a, b) => b.pods - a.pods),
      victims: this.victims,
      assumptions: [...this.assumptions],
      pod,
    };
  }

  private prepare(index: number): Pod {
    const { pod, claims } = this.workload.replicaAt(index);
    for (const claim of claims) {
      const assumption = addNewClaim(this.view.snapshot.storage, claim);
      if (assumption) this.assumptions.add(assumption);
    }
    return pod;
  }

  private place(index: number): boolean {
    const { view, workload } = this;
    const { snapshot } = view;
    const pod = this.prepare(index);
    const placement = view.placementOf(pod);
    const { shape } = placement;
    if ([...workload.holds, ...holdsOn(pod, placement, view)].some(({ blocks }) => blocks)) return false;
    if (shape.workload && workload.selector)
      snapshot.workloads.set(shape.namespace, shape.workload, workload.selector);
    const { node, victims = [] } = destinationOf(pod, placement) ?? {};
    if (!node) return false;
    this.first ??= explainPod(view, pod, workload.holds);
    for (const { uid } of victims) snapshot.removePod(uid);
    this.victims.push(...victims.map(refOf));
    snapshot.storage.hold(volumeChooserFor(shape, snapshot.storage)?.(node).choices ?? []);
    view.addPod({ ...pod, spec: { ...pod.spec, nodeName: node.name } });
    view.immovable.add(pod.metadata.uid);
    this.placed.push(pod.metadata.uid);
    return true;
  }
}
