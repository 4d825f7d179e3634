import { DEFAULT_ARGS, type PluginArgs } from "./plugins/args";
import { imageLocality } from "./plugins/image-locality";
import { interPodAffinity } from "./plugins/inter-pod-affinity";
import { nodeAffinity } from "./plugins/node-affinity";
import { nodePorts } from "./plugins/node-ports";
import { nodeResourcesBalancedAllocation } from "./plugins/node-resources-balanced-allocation";
import { nodeResourcesFit } from "./plugins/node-resources-fit";
import { nodeUnschedulable } from "./plugins/node-unschedulable";
import type { Plugin } from "./plugins/plugin";
import { podTopologySpread } from "./plugins/pod-topology-spread";
import { taintToleration } from "./plugins/taint-toleration";
import { volumeBinding } from "./plugins/volume-binding";
import { volumeRestrictions } from "./plugins/volume-restrictions";
import { volumeZone } from "./plugins/volume-zone";
import { zoneBrandMatch } from "./plugins/zone-brand-match";

/** Filters run in this order, and the first that refuses a node gives the reason. */
export const PLUGINS: readonly Plugin[] = [
  zoneBrandMatch,
  nodeUnschedulable,
  taintToleration,
  nodeAffinity,
  nodePorts,
  nodeResourcesFit,
  volumeRestrictions,
  volumeBinding,
  volumeZone,
  podTopologySpread,
  interPodAffinity,
  nodeResourcesBalancedAllocation,
  imageLocality,
];

/** How the pods with one `spec.schedulerName` are placed. */
export interface Profile {
  readonly name: string;
  readonly filters: readonly Plugin[];
  readonly scorers: readonly { readonly plugin: Plugin; readonly weight: number }[];
  readonly preempts: boolean;
  readonly args: PluginArgs;
}

/** How a profile differs from the default. Plugins go by name. */
export interface ProfileOptions {
  readonly disabledFilters?: readonly string[];
  /** A weight of 0 turns a plugin's score off. */
  readonly weights?: Readonly<Record<string, number>>;
  readonly preempts?: boolean;
  readonly args?: Partial<PluginArgs>;
}

export function profileOf(name: string, options: ProfileOptions = {}): Profile {
  const { disabledFilters = [], weights = {}, preempts = true, args } = options;
  return {
    name,
    filters: PLUGINS.filter(
      (plugin) => (plugin.filterFor ?? plugin.clusterFilterFor) && !disabledFilters.includes(plugin.name),
    ),
    scorers: PLUGINS.filter((plugin) => plugin.scoreFor ?? plugin.clusterScoreFor ?? plugin.comparisonFor)
      .map((plugin) => ({ plugin, weight: weights[plugin.name] ?? plugin.weight ?? 1 }))
      .filter(({ weight }) => weight > 0),
    preempts,
    args: { ...DEFAULT_ARGS, ...args },
  };
}
