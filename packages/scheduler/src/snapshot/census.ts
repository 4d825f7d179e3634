import { getOwn, type LabelRequirement, matchesLabels } from "@reddwarf/core";
import type { AffinityTerm } from "../affinity-terms";
import type { Labelled } from "../pod-shape";
import { Recent } from "../recent";
import { Buckets } from "./buckets";
import type { Resident } from "./resident";
import { anchorOf, SelectorIndex } from "./selector-index";
import type { NodeInfo, Snapshot } from "./snapshot";
import { type Division, Tally, Topology } from "./tally";

/** Which pods to count, and by what. */
export interface Query {
  /** The same for queries that give the same counts. */
  readonly key: string;
  readonly division: Division;
  /** Every pod that counts meets this. It narrows the search. */
  readonly selector: readonly LabelRequirement[];
  readonly counts: (pod: Resident) => boolean;
}

interface Standing {
  readonly query: Query;
  readonly tally: Tally;
}

/** A term that pods in the cluster have. */
interface HeldTerm {
  readonly term: AffinityTerm;
  readonly holders: Set<Resident>;
}

const TALLIES_MAX = 1024;

/**
 * Counts pods by topology domain. A query is counted once, and from then on each pod that comes or goes
 * changes the few tallies that it belongs to. While nobody asks, this costs nothing.
 */
export class Census {
  private readonly topologies = new Recent<Topology>(TALLIES_MAX);
  private readonly standingBySelector = new SelectorIndex<Standing>();
  private readonly standing = new Recent<Standing>(TALLIES_MAX, (dropped) =>
    this.standingBySelector.delete(dropped.query.selector, dropped),
  );
  /** By label, then by its value. Only for labels that a query was anchored on. */
  private readonly podsByLabel = new Map<string, Buckets<Resident>>();

  private readonly held = new Map<string, HeldTerm>();
  private readonly heldBySelector = new SelectorIndex<HeldTerm>();
  private readonly holderTallies = new Map<HeldTerm, Tally>();
  private readonly recentlyHeld = new Recent<HeldTerm>(TALLIES_MAX, (held) =>
    this.holderTallies.delete(held),
  );

  constructor(private readonly snapshot: Pick<Snapshot, "nodes" | "node" | "pods" | "namespaces">) {}

  count(query: Query): Tally {
    return this.standing.obtain(query.key, () => {
      const pods = this.candidatesFor(query.selector).filter(query.counts);
      const standing = { query, tally: this.tallyOf(pods, query.division) };
      this.standingBySelector.add(query.selector, standing);
      return standing;
    }).tally;
  }

  selects(
    { selector, namespaces, namespaceSelector }: AffinityTerm,
    { namespace, labels }: Labelled,
  ): boolean {
    if (!selector || !matchesLabels(selector, labels)) return false;
    if (namespaces.includes(namespace)) return true;
    return !!namespaceSelector && matchesLabels(namespaceSelector, this.snapshot.namespaces.get(namespace));
  }

  /** The terms of pods in the cluster that select this pod, each with a tally of the pods that have it. */
  termsAbout(
    pod: Labelled,
    isWanted: (term: AffinityTerm) => boolean,
  ): { term: AffinityTerm; tally: Tally }[] {
    return this.heldBySelector
      .candidatesFor(pod.labels)
      .filter(({ term }) => isWanted(term) && this.selects(term, pod))
      .map((held) => {
        const tally = this.holderTallies.get(held) ?? this.tallyOf(held.holders, held.term.division);
        this.holderTallies.set(held, tally);
        this.recentlyHeld.obtain(held.term.key, () => held);
        return { term: held.term, tally };
      });
  }

  change(pod: Resident, node: NodeInfo | undefined, by: 1 | -1): void {
    for (const [label, pods] of this.podsByLabel) {
      const value = getOwn(pod.labels, label);
      if (value !== undefined) pods[by > 0 ? "add" : "delete"](value, pod);
    }
    for (const term of pod.terms) this.changeHolders(term, pod, node, by);
    if (!node) return;
    for (const { query, tally } of this.standingBySelector.candidatesFor(pod.labels)) {
      if (query.counts(pod)) tally.change(node, by);
    }
  }

  /** For when nodes or namespaces have changed. What is asked for again is counted anew. */
  reset(): void {
    this.topologies.clear();
    this.standing.clear();
    this.recentlyHeld.clear();
  }

  private changeHolders(term: AffinityTerm, pod: Resident, node: NodeInfo | undefined, by: 1 | -1): void {
    if (!term.selector) return;
    const held = this.held.get(term.key) ?? { term, holders: new Set() };
    // A pod may have the same term twice.
    if (held.holders.has(pod) === by > 0) return;
    if (held.holders.size === 0) {
      this.held.set(term.key, held);
      this.heldBySelector.add(term.selector, held);
    }
    held.holders[by > 0 ? "add" : "delete"](pod);
    if (node) this.holderTallies.get(held)?.change(node, by);
    if (held.holders.size > 0) return;
    this.held.delete(term.key);
    this.heldBySelector.delete(term.selector, held);
    this.recentlyHeld.drop(term.key);
  }

  private tallyOf(pods: Iterable<Resident>, division: Division): Tally {
    const tally = new Tally(
      this.topologies.obtain(division.key, () => new Topology(division, this.snapshot.nodes)),
    );
    for (const { nodeName } of pods) {
      const node = this.snapshot.node(nodeName);
      if (node) tally.change(node, 1);
    }
    return tally;
  }

  private candidatesFor(selector: readonly LabelRequirement[]): Resident[] {
    const anchor = anchorOf(selector);
    if (!anchor) return [...this.snapshot.pods.values()];
    const pods = this.podsByLabel.get(anchor.key) ?? this.fileBy(anchor.key);
    return [...new Set(anchor.values)].flatMap((value) => [...pods.get(value)]);
  }

  private fileBy(label: string): Buckets<Resident> {
    const pods = new Buckets<Resident>();
    for (const pod of this.snapshot.pods.values()) {
      const value = getOwn(pod.labels, label);
      if (value !== undefined) pods.add(value, pod);
    }
    this.podsByLabel.set(label, pods);
    return pods;
  }
}
