import type { NodeAffinity, TopologySpreadConstraint } from "@reddwarf/core";

export interface WeightedResource {
  readonly name: string;
  readonly weight: number;
}

export const SCORING_STRATEGIES = ["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"] as const;

/** A corner of the line that leads from a resource's use, in percent, to a score from 0 to 10. */
export interface ShapePoint {
  readonly utilization: number;
  readonly score: number;
}

/** The plugins' settings, under the names that a KubeSchedulerConfiguration has for them. */
export interface PluginArgs {
  readonly NodeResourcesFit: {
    readonly scoringStrategy: {
      readonly type: (typeof SCORING_STRATEGIES)[number];
      readonly resources: readonly WeightedResource[];
      readonly requestedToCapacityRatio?: { readonly shape: readonly ShapePoint[] };
    };
    /** Extended resources that something else keeps count of. */
    readonly ignoredResources: readonly string[];
    readonly ignoredResourceGroups: readonly string[];
  };
  readonly NodeResourcesBalancedAllocation: { readonly resources: readonly { readonly name: string }[] };
  readonly NodeAffinity: { readonly addedAffinity?: NodeAffinity };
  readonly InterPodAffinity: {
    readonly hardPodAffinityWeight: number;
    readonly ignorePreferredTermsOfExistingPods: boolean;
  };
  readonly PodTopologySpread: {
    readonly defaultingType: "System" | "List";
    /** For the type "List". */
    readonly defaultConstraints: readonly TopologySpreadConstraint[];
  };
  readonly VolumeBinding: { readonly bindTimeoutSeconds: number };
  readonly DefaultPreemption: {
    readonly minCandidateNodesPercentage: number;
    readonly minCandidateNodesAbsolute: number;
  };
}

export const DEFAULT_ARGS: PluginArgs = {
  NodeResourcesFit: {
    scoringStrategy: {
      type: "LeastAllocated",
      // Counting `pods` spreads those that request nothing.
      resources: ["cpu", "memory", "pods"].map((name) => ({ name, weight: 1 })),
    },
    ignoredResources: [],
    ignoredResourceGroups: [],
  },
  NodeResourcesBalancedAllocation: { resources: [{ name: "cpu" }, { name: "memory" }] },
  NodeAffinity: {},
  InterPodAffinity: { hardPodAffinityWeight: 1, ignorePreferredTermsOfExistingPods: false },
  PodTopologySpread: { defaultingType: "System", defaultConstraints: [] },
  VolumeBinding: { bindTimeoutSeconds: 600 },
  DefaultPreemption: { minCandidateNodesPercentage: 10, minCandidateNodesAbsolute: 100 },
};
