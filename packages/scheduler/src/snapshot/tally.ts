import { getOwn } from "@reddwarf/core";
import type { NodeInfo } from "./snapshot";

const NO_DOMAIN = -1;

/** How to sort nodes into domains. */
export interface Division {
  /** The same for divisions that sort alike. */
  readonly key: string;
  readonly topologyKey: string;
  /** The nodes whose pods count. Without it, all. */
  readonly includes?: (node: NodeInfo) => boolean;
}

/** The nodes sorted into domains by the value of one label. */
export class Topology {
  /** By node index: the number of its domain, or `NO_DOMAIN` if it lacks the label. */
  readonly domains: Int32Array;
  readonly size: number;
  /** The domains that have an included node. */
  readonly includedCount: number;
  /** Whether an included node lacks the label. */
  readonly hasOutsiders: boolean;
  readonly includes: Division["includes"];

  constructor({ topologyKey, includes }: Division, nodes: readonly NodeInfo[]) {
    const numbers = new Map<string, number>();
    const included = new Set<number>();
    this.domains = new Int32Array(nodes.length);
    for (const node of nodes) {
      const value = getOwn(node.labels, topologyKey);
      const domain = value === undefined ? NO_DOMAIN : (numbers.get(value) ?? numbers.size);
      if (value !== undefined) numbers.set(value, domain);
      this.domains[node.index] = domain;
      if (includes?.(node) !== false) included.add(domain);
    }
    this.size = numbers.size;
    this.hasOutsiders = included.delete(NO_DOMAIN);
    this.includedCount = included.size;
    this.includes = includes;
  }
}

/** How many pods of some kind each domain has. Pods on nodes that aren't included are left out. */
export class Tally {
  total = 0;
  /** The lowest and the highest count among the domains that have an included node. */
  least = 0;
  most = 0;
  private readonly domains: Int32Array;
  /** By domain. */
  private readonly counts: Int32Array;
  /** For each count, how many domains have it. That keeps `least` and `most` without a search. */
  private readonly histogram: number[];

  constructor(readonly topology: Topology) {
    this.domains = topology.domains;
    this.counts = new Int32Array(topology.size);
    this.histogram = [topology.includedCount];
  }

  hasDomainFor({ index }: NodeInfo): boolean {
    return this.domains[index] !== NO_DOMAIN;
  }

  /** The count in the node's domain. */
  around({ index }: NodeInfo): number {
    const domain = this.domains[index] ?? NO_DOMAIN;
    return domain === NO_DOMAIN ? 0 : (this.counts[domain] ?? 0);
  }

  /** For each of the nodes, adds `weight` times the count in its domain. */
  addTo(sums: Float64Array, nodeIndexes: Int32Array, weight: number): void {
    const { domains, counts } = this;
    for (let at = 0; at < nodeIndexes.length; at++) {
      const domain = domains[nodeIndexes[at] ?? 0] ?? NO_DOMAIN;
      if (domain !== NO_DOMAIN) sums[at] = (sums[at] ?? 0) + weight * (counts[domain] ?? 0);
    }
  }

  change(node: NodeInfo, by: 1 | -1): void {
    const domain = this.domains[node.index] ?? NO_DOMAIN;
    if (domain === NO_DOMAIN || this.topology.includes?.(node) === false) return;
    const { counts, histogram } = this;
    const before = counts[domain] ?? 0;
    const after = before + by;
    counts[domain] = after;
    this.total += by;
    histogram[before] = (histogram[before] ?? 0) - 1;
    histogram[after] = (histogram[after] ?? 0) + 1;
    if (after < this.least || histogram[this.least] === 0) this.least = after;
    if (after > this.most || histogram[this.most] === 0) this.most = after;
  }
}
