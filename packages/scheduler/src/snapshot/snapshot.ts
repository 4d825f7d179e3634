import {
  brandsOfNode,
  type ContainerImage,
  jsonEqual,
  type Labels,
  type Node,
  type PodDisruptionBudget,
  ResourceQuantities,
  type Taint,
} from "@reddwarf/core";
import { Amounts } from "./amounts";
import { Buckets } from "./buckets";
import { Census } from "./census";
import { Journal } from "./journal";
import { NodeLoad } from "./node-load";
import type { Resident } from "./resident";
import { Storage } from "./storage";
import { Workloads } from "./workloads";

/** A node as plugins see it. */
export interface NodeInfo {
  readonly name: string;
  /** Its place in the snapshot's `nodes`. */
  readonly index: number;
  readonly labels: Labels | undefined;
  /** Undefined if it takes any brand. */
  readonly brands: readonly string[] | undefined;
  readonly taints: readonly Taint[];
  readonly unschedulable: boolean;
  readonly allocatable: Pick<Amounts, "get">;
  readonly images: readonly ContainerImage[];
  readonly load: NodeLoad;
}

/** What the scheduler knows of the cluster, kept up to date one change at a time. */
export class Snapshot {
  /** Dense, so that a node's index can address results that are kept in flat arrays. */
  readonly nodes: NodeInfo[] = [];
  readonly journal = new Journal();
  /** The labels of each. */
  readonly namespaces = new Map<string, Labels | undefined>();
  readonly budgets = new Map<string, PodDisruptionBudget>();
  readonly nodesByImage = new Buckets<NodeInfo>();
  readonly storage = new Storage();
  readonly workloads = new Workloads();
  readonly census: Census = new Census(this);
  private readonly residents = new Map<string, Resident>();
  private readonly podsAtPriority = new Map<number, number>();
  private readonly byName = new Map<string, NodeInfo>();
  /** Apart from the nodes, since a pod may be seen before its node or outlive it. */
  private readonly loads = new Map<string, NodeLoad>();

  /** By uid. */
  get pods(): ReadonlyMap<string, Resident> {
    return this.residents;
  }

  node(name: string): NodeInfo | undefined {
    return this.byName.get(name);
  }

  hasPodBelow(priority: number): boolean {
    for (const other of this.podsAtPriority.keys()) if (other < priority) return true;
    return false;
  }

  setNode({ metadata: { name, labels }, spec, status }: Node): void {
    const known = this.byName.get(name);
    const taints = spec.taints ?? [];
    if (known) this.unlist(known);
    if (!jsonEqual([known?.labels, known?.taints], [labels, taints])) this.census.reset();
    this.list({
      name,
      index: known?.index ?? this.nodes.length,
      labels,
      brands: brandsOfNode(labels),
      taints,
      unschedulable: spec.unschedulable ?? false,
      allocatable: new Amounts(ResourceQuantities.from(status.allocatable).amounts),
      images: status.images ?? [],
      load: this.loadOf(name),
    });
  }

  removeNode(name: string): void {
    const node = this.byName.get(name);
    if (!node) return;
    this.unlist(node);
    const last = this.nodes.pop();
    this.journal.record(this.nodes.length);
    if (last && last !== node) {
      this.unlist(last);
      this.list({ ...last, index: node.index });
    }
    if (node.load.pods.length === 0) this.loads.delete(name);
    this.census.reset();
  }

  /** Takes the place of any pod with its uid. */
  addPod(pod: Resident): void {
    this.removePod(pod.uid);
    this.residents.set(pod.uid, pod);
    this.loadOf(pod.nodeName).add(pod);
    this.count(pod, 1);
  }

  removePod(uid: string): Resident | undefined {
    const pod = this.residents.get(uid);
    if (!pod) return undefined;
    this.residents.delete(uid);
    const load = this.loadOf(pod.nodeName);
    load.remove(pod);
    if (load.pods.length === 0 && !this.byName.has(pod.nodeName)) this.loads.delete(pod.nodeName);
    this.count(pod, -1);
    return pod;
  }

  private count(pod: Resident, by: 1 | -1): void {
    const node = this.byName.get(pod.nodeName);
    if (node) this.journal.record(node.index);
    this.census.change(pod, node, by);
    this.storage.changeUsers(pod, by);
    const peers = (this.podsAtPriority.get(pod.priority) ?? 0) + by;
    if (peers > 0) this.podsAtPriority.set(pod.priority, peers);
    else this.podsAtPriority.delete(pod.priority);
  }

  private list(node: NodeInfo): void {
    this.byName.set(node.name, node);
    this.nodes[node.index] = node;
    this.journal.record(node.index);
    for (const { names = [] } of node.images) for (const name of names) this.nodesByImage.add(name, node);
  }

  private unlist(node: NodeInfo): void {
    this.byName.delete(node.name);
    for (const { names = [] } of node.images) for (const name of names) this.nodesByImage.delete(name, node);
  }

  private loadOf(nodeName: string): NodeLoad {
    let load = this.loads.get(nodeName);
    if (!load) this.loads.set(nodeName, (load = new NodeLoad()));
    return load;
  }
}
