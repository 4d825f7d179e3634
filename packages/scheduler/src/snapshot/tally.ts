import { getOwn } from "@reddwarf/core";
import type { NodeInfo } from "./snapshot";

export const NO_DOMAIN = -1;

/** The nodes sorted into domains by the value of one label. */
export class Topology {
  /** By node index: the number of its domain, or `NO_DOMAIN` if it lacks the label. */
  readonly domains: Int32Array;
  readonly size: number;

  constructor(
    key: string,
    readonly nodes: readonly NodeInfo[],
  ) {
    const numbers = new Map<string, number>();
    this.domains = Int32Array.from(nodes, ({ labels }) => {
      const value = getOwn(labels, key);
      if (value === undefined) return NO_DOMAIN;
      if (!numbers.has(value)) numbers.set(value, numbers.size);
      return numbers.get(value) ?? NO_DOMAIN;
    });
    this.size = numbers.size;
  }
}

/** How many pods of some kind each domain has. Pods on nodes that it doesn't include are left out. */
export class Tally {
  readonly domains: Int32Array;
  /** By domain. */
  readonly counts: Int32Array;
  /** The domains that have an included node. */
  readonly domainCount: number;
  total = 0;
  /** The lowest count among those domains. */
  least = 0;
  /** For each count, how many domains have it. That keeps `least` without a search. */
  private readonly histogram: number[];

  constructor(
    { domains, size, nodes }: Topology,
    private readonly includes?: (node: NodeInfo) => boolean,
  ) {
    this.domains = domains;
    this.counts = new Int32Array(size);
    this.domainCount = includes ? countDomains(domains, nodes.filter(includes)) : size;
    this.histogram = [this.domainCount];
  }

  hasDomainFor({ index }: NodeInfo): boolean {
    return this.domains[index] !== NO_DOMAIN;
  }

  /** The count in the node's domain. */
  around({ index }: NodeInfo): number {
    const domain = this.domains[index] ?? NO_DOMAIN;
    return domain === NO_DOMAIN ? 0 : (this.counts[domain] ?? 0);
  }

  /** For each of the nodes, adds `weight` times the count in its domain, and `base` if it has a domain. */
  addTo(sums: Float64Array, nodeIndexes: Int32Array, weight: number, base = 0): void {
    const { domains, counts } = this;
    for (let at = 0; at < nodeIndexes.length; at++) {
      const domain = domains[nodeIndexes[at] ?? 0] ?? NO_DOMAIN;
      if (domain !== NO_DOMAIN) sums[at] = (sums[at] ?? 0) + base + weight * (counts[domain] ?? 0);
    }
  }

  change(node: NodeInfo, by: 1 | -1): void {
    const domain = this.domains[node.index] ?? NO_DOMAIN;
    if (domain === NO_DOMAIN || this.includes?.(node) === false) return;
    const { counts, histogram } = this;
    const before = counts[domain] ?? 0;
    const after = before + by;
    counts[domain] = after;
    this.total += by;
    histogram[before] = (histogram[before] ?? 0) - 1;
    histogram[after] = (histogram[after] ?? 0) + 1;
    if (after < this.least || histogram[this.least] === 0) this.least = after;
  }
}

function countDomains(domains: Int32Array, nodes: readonly NodeInfo[]): number {
  const present = new Set(nodes.map(({ index }) => domains[index]));
  present.delete(NO_DOMAIN);
  return present.size;
}
