// The answers of `reddwarf why`, as plain JSON.
import type { ObjectRef } from "@reddwarf/core";

export interface PodExplanation extends ObjectRef {
  /** A pod that is `held` would find a node, but for one of its holds. */
  readonly outcome: "bound" | "fits" | "preempts" | "held" | "unschedulable";
  /** Where it is, or would go. */
  readonly node?: string;
  /** Whom the scheduler would evict there. */
  readonly victims?: readonly ObjectRef[];
  readonly holds: readonly Hold[];
  /** The best first, and then those that refuse it, the nearest to fitting first. */
  readonly nodes: readonly NodeExplanation[];
  /** For a pod that fits nowhere. Any one of them is enough, and the smallest is first. */
  readonly remedies: readonly Remedy[];
}

/** What bears on a pod besides the nodes. */
export interface Hold {
  readonly kind:
    | "Admission"
    | "Claim"
    | "Condition"
    | "Extender"
    | "Finished"
    | "Gate"
    | "Lease"
    | "NodeName"
    | "Nomination"
    | "SchedulerName"
    | "SchedulingClass"
    | "Terminating";
  /** Whether it is certain to keep the pod from being bound. */
  readonly blocks: boolean;
  readonly message: string;
}

export interface NodeExplanation {
  readonly name: string;
  /** Empty if the pod fits. */
  readonly refusals: readonly NodeRefusal[];
  /** The sum of `scores`, each times its weight. */
  readonly score?: number;
  readonly scores?: readonly { readonly plugin: string; readonly weight: number; readonly score: number }[];
}

export interface NodeRefusal {
  readonly plugin: string;
  /** As in the pod's condition. */
  readonly reasons: readonly string[];
  /** What exactly this node lacks. */
  readonly detail: string;
}

/** After all of its steps, the pod has passed every filter on `node`. */
export interface Remedy {
  readonly node: string;
  readonly steps: readonly Step[];
}

export interface Step {
  readonly description: string;
  /** JSON merge patches. */
  readonly podPatch?: object;
  readonly nodePatch?: object;
  readonly evict?: readonly ObjectRef[];
}

export interface WorkloadExplanation extends ObjectRef {
  readonly kind: string;
  /** How many pods it would run at one time, and how many of them get a node. */
  readonly replicas: number;
  readonly fitting: number;
  readonly placements: readonly { readonly node: string; readonly pods: number }[];
  readonly victims: readonly ObjectRef[];
  /** What the answer takes for granted. */
  readonly assumptions: readonly string[];
  /** The first pod that gets no node, or else the first of all. */
  readonly pod?: PodExplanation;
}
