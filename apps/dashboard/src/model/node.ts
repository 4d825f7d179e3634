import {
  brandsOfNode,
  findCondition,
  isPodFinished,
  type Node,
  type Pod,
  ResourceQuantities,
  sum,
} from "@reddwarf/core";
import { compareNames } from "./format";
import type { Health } from "./health";
import { perObject } from "./memo";
import { requestsOf } from "./pod";

/** A node's name and its pods. The node itself is missing if it is gone, or the user may not see it. */
export interface Host {
  readonly name: string;
  readonly node?: Node;
  readonly pods: readonly Pod[];
}

export interface Amounts {
  readonly cpuMillis: number;
  readonly memoryBytes: number;
}

export const factsOf = perObject(({ metadata: { labels }, status }: Node) => ({
  platform: [labels?.["kubernetes.io/os"], labels?.["kubernetes.io/arch"]].filter(Boolean).join(" · "),
  brands: brandsOfNode(labels),
  allocatable: ResourceQuantities.from(status.allocatable),
}));

export function healthOfNode({ spec, status: { conditions } }: Node): Health {
  const ready = findCondition(conditions, "Ready")?.status;
  if (ready !== "True") return { tone: "bad", label: ready === "Unknown" ? "Unreachable" : "Not ready" };
  const pressure = conditions?.find(({ type, status }) => type.endsWith("Pressure") && status === "True");
  if (pressure) return { tone: "warn", label: pressure.type };
  return spec.unschedulable ? { tone: "warn", label: "Cordoned" } : { tone: "good", label: "Ready" };
}

/** The hosts by name, and the pods that have none. */
export function placePods(nodes: readonly Node[], pods: readonly Pod[]): { hosts: Host[]; unplaced: Pod[] } {
  const podsOn = Map.groupBy(pods, ({ spec }) => spec.nodeName ?? "");
  const nodeNamed = new Map(nodes.map((node) => [node.metadata.name, node]));
  const names = [...new Set([...nodeNamed.keys(), ...podsOn.keys()])].filter(Boolean).sort(compareNames);
  return {
    hosts: names.map((name) => ({ name, node: nodeNamed.get(name), pods: podsOn.get(name) ?? [] })),
    unplaced: podsOn.get("") ?? [],
  };
}

export function totalOf(all: readonly Amounts[]): Amounts {
  return {
    cpuMillis: sum(all, ({ cpuMillis }) => cpuMillis),
    memoryBytes: sum(all, ({ memoryBytes }) => memoryBytes),
  };
}

/** What the scheduler counts against nodes: a pod that waits or has finished holds nothing. */
export function requestedBy(pods: readonly Pod[]): Amounts {
  return totalOf(pods.filter((pod) => pod.spec.nodeName && !isPodFinished(pod)).map(requestsOf));
}
