import { brandsOfNode, type Labels, type Node, ResourceQuantities, type Taint } from "@reddwarf/core";
import { NodeLoad } from "./node-load";
import type { Footprint } from "./pod-shape";

/** A node as plugins see it. */
export interface NodeInfo {
  readonly name: string;
  readonly labels: Labels | undefined;
  /** Undefined if it takes any brand. */
  readonly brands: readonly string[] | undefined;
  readonly taints: readonly Taint[];
  readonly unschedulable: boolean;
  readonly allocatable: ResourceQuantities;
  readonly load: NodeLoad;
}

export function nodeInfoOf({ metadata, spec, status }: Node, load: NodeLoad): NodeInfo {
  return {
    name: metadata.name,
    labels: metadata.labels,
    brands: brandsOfNode(metadata.labels),
    taints: spec.taints ?? [],
    unschedulable: spec.unschedulable ?? false,
    allocatable: ResourceQuantities.from(status.allocatable),
    load,
  };
}

/** The nodes and what they carry, kept up to date one change at a time. */
export class Snapshot {
  /** Dense, so that a node's index can address results that are kept in flat arrays. */
  readonly nodes: NodeInfo[] = [];
  /** For each index, a number that is new whenever anything at that index changes. */
  readonly generations: number[] = [];
  private readonly indexes = new Map<string, number>();
  /** Apart from the nodes, since a pod may be seen before its node or outlive it. */
  private readonly loads = new Map<string, NodeLoad>();
  private lastGeneration = 0;

  node(name: string): NodeInfo | undefined {
    const index = this.indexes.get(name);
    return index === undefined ? undefined : this.nodes[index];
  }

  setNode(node: Node): void {
    const { name } = node.metadata;
    this.put(this.indexes.get(name) ?? this.nodes.length, nodeInfoOf(node, this.loadOf(name)));
  }

  removeNode(name: string): void {
    const index = this.indexes.get(name);
    if (index === undefined) return;
    this.indexes.delete(name);
    this.generations.pop();
    const last = this.nodes.pop();
    if (last && last.name !== name) this.put(index, last);
    this.loadChanged(name);
  }

  footprintOn(nodeName: string, uid: string): Footprint | undefined {
    return this.loads.get(nodeName)?.footprintOf(uid);
  }

  addPod(nodeName: string, uid: string, footprint: Footprint): void {
    this.loadOf(nodeName).add(uid, footprint);
    this.loadChanged(nodeName);
  }

  removePod(nodeName: string, uid: string): void {
    this.loads.get(nodeName)?.remove(uid);
    this.loadChanged(nodeName);
  }

  private put(index: number, node: NodeInfo): void {
    this.indexes.set(node.name, index);
    this.nodes[index] = node;
    this.generations[index] = ++this.lastGeneration;
  }

  private loadOf(nodeName: string): NodeLoad {
    let load = this.loads.get(nodeName);
    if (!load) this.loads.set(nodeName, (load = new NodeLoad()));
    return load;
  }

  private loadChanged(nodeName: string): void {
    const index = this.indexes.get(nodeName);
    if (index !== undefined) this.generations[index] = ++this.lastGeneration;
    else if (this.loads.get(nodeName)?.isEmpty) this.loads.delete(nodeName);
  }
}
