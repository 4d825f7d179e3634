import { formatLabelSelector, getOwn } from "@reddwarf/core";
import type { AffinityTerm } from "../affinity-terms";
import type { Labelled, PodShape } from "../pod-shape";
import type { Census } from "../snapshot/census";
import type { NodeInfo } from "../snapshot/snapshot";
import type { Tally } from "../snapshot/tally";
import { allOf, type Filter, FITS, type Plugin, unresolvable, unschedulable } from "./plugin";

const requiresCompany = ({ weight, repels }: AffinityTerm) => weight === undefined && !repels;
const forbidsCompany = ({ weight, repels }: AffinityTerm) => weight === undefined && repels;

/** The pod's affinity and anti-affinity to other pods, and theirs to it. */
export const interPodAffinity: Plugin = {
  name: "InterPodAffinity",
  weight: 2,

  clusterFilterFor(shape, { census }) {
    const theirs = census.termsAbout(shape, forbidsCompany);
    if (theirs.length === 0 && shape.terms.length === 0) return undefined;
    return allOf([
      ...attractions(shape, census),
      ...shape.terms
        .filter(forbidsCompany)
        .map((term) =>
          repulsion(
            term,
            countSelected(term, census),
            "node(s) didn't match pod anti-affinity rules",
            "match",
          ),
        ),
      ...theirs.map(({ term, tally }) =>
        repulsion(term, tally, "node(s) didn't satisfy existing pods anti-affinity rules", "keep away"),
      ),
    ]);
  },

  comparisonFor(shape, { census }, { InterPodAffinity: args }) {
    const wishes = shape.terms.filter(({ weight }) => weight !== undefined);
    if (wishes.length === 0 && args.ignorePreferredTermsOfExistingPods) return undefined;
    const pulls = wishes
      .map((term) => ({ term, tally: countSelected(term, census) }))
      .concat(census.termsAbout(shape, (term) => !forbidsCompany(term)))
      .filter(({ tally }) => tally.total > 0);
    if (pulls.length === 0) return undefined;
    return (feasible, scores) => {
      for (const { term, tally } of pulls) {
        const { weight = args.hardPodAffinityWeight, repels } = term;
        tally.addTo(scores, feasible, repels ? -weight : weight);
      }
      const { least, most } = rangeOf(scores);
      const scale = most > least ? 1 / (most - least) : 0;
      for (let at = 0; at < scores.length; at++) scores[at] = ((scores[at] ?? 0) - least) * scale;
    };
  },

  isHelpedBy(change, shape, { census }) {
    if (change.kind === "pod-added") {
      return shape.terms.some((term) => requiresCompany(term) && census.selects(term, change.pod));
    }
    if (change.kind !== "pod-removed") return change.kind === "namespace";
    // When the last pod that it must be near goes, it may be the first of its kind.
    return (
      shape.terms.some((term) => term.weight === undefined && census.selects(term, change.pod)) ||
      change.pod.terms.some((term) => forbidsCompany(term) && census.selects(term, shape))
    );
  },
};

/** Only a pod that meets all required terms counts for any of them. */
function attractions(shape: PodShape, census: Census): Filter[] {
  const terms = shape.terms.filter(requiresCompany);
  if (terms.length === 0) return [];
  const meetsAll = (pod: Labelled) => terms.every((term) => census.selects(term, pod));
  const allKeys = terms.map(({ key }) => key).join();
  const tallied = terms.map((term) => ({
    term,
    tally: census.count({
      key: `near ${term.topologyKey} ${allKeys}`,
      division: term.division,
      selector: term.selector ?? [],
      counts: (pod) => pod.state !== "nominated" && meetsAll(pod),
    }),
  }));
  // Pods that must be near each other could else never start.
  const isFirst = tallied.every(({ tally }) => tally.total === 0) && meetsAll(shape);
  return tallied.map(({ term, tally }) => {
    const alone = unresolvable("node(s) didn't match pod affinity rules", (node) =>
      tally.hasDomainFor(node)
        ? `no pod in ${domainOf(term, node)} matches ${selectorOf(term)}`
        : `lacks the label ${term.topologyKey}`,
    );
    return (node) => ((isFirst ? tally.hasDomainFor(node) : tally.around(node) > 0) ? FITS : alone);
  });
}

function repulsion(term: AffinityTerm, tally: Tally, reason: string, verb: string): Filter {
  const crowded = unschedulable(
    reason,
    (node) => `${tally.around(node)} pod(s) in ${domainOf(term, node)} ${verb} ${selectorOf(term)}`,
  );
  return (node) => (tally.around(node) > 0 ? crowded : FITS);
}

function countSelected(term: AffinityTerm, census: Census): Tally {
  const { key, division, selector = [] } = term;
  return census.count({ key, division, selector, counts: (pod) => census.selects(term, pod) });
}

function rangeOf(scores: Float64Array): { least: number; most: number } {
  let least = Infinity;
  let most = -Infinity;
  for (let at = 0; at < scores.length; at++) {
    const score = scores[at] ?? 0;
    if (score < least) least = score;
    if (score > most) most = score;
  }
  return { least, most };
}

function domainOf({ topologyKey }: AffinityTerm, { labels }: NodeInfo): string {
  return `${topologyKey}=${getOwn(labels, topologyKey) ?? ""}`;
}

function selectorOf({ selector }: AffinityTerm): string {
  return selector ? formatLabelSelector(selector) || "any labels" : "a term without a labelSelector";
}
