// What to do next for a pod that has extenders. Their answers are checked against the cluster as it is by then.
import type { Pod } from "@reddwarf/core";
import { diagnose } from "../evaluation";
import type { Placement, RankedNode } from "../placement";
import { FITS, unresolvable } from "../plugins/plugin";
import type { Preemptor } from "../preemption/preemptor";
import { type Candidate, leastHarmful, mostImportantFirst, withoutLesser } from "../preemption/victims";
import type { NodeInfo } from "../snapshot/snapshot";
import type { Extender, Offer } from "./extender";
import { askAboutNodes, askAboutVictims, type Opinion } from "./panel";

/** What the extenders have said so far. */
export interface Advice {
  readonly opinion?: Opinion;
  readonly victims?: Offer;
  readonly failure?: string;
}

export type Step =
  | { readonly kind: "ask"; readonly advice: Promise<Advice> }
  | { readonly kind: "bind"; readonly node: NodeInfo }
  | { readonly kind: "preempt"; readonly candidate: Candidate; readonly message: string }
  /** Only the extenders stand in its way, and no event will tell when they relent. */
  | { readonly kind: "retry"; readonly message: string }
  /** It fits nowhere, whatever they say. */
  | { readonly kind: "park" };

export interface Case {
  readonly pod: Pod;
  readonly extenders: readonly Extender[];
  readonly placement: Placement;
  readonly preemptor: Pick<Preemptor, "candidates" | "waitsOn">;
  /** Where it has preempted before. */
  readonly nominated: string | undefined;
}

export function nextStep(now: Case, advice: Advice = {}): Step {
  const { pod, extenders, placement, nominated } = now;
  const { opinion, failure } = advice;
  if (failure) return { kind: "retry", message: failure };
  const fitting = placement.rank();
  const node = opinion && bestOf(fitting, opinion, nominated);
  if (node) return { kind: "bind", node };
  const names = fitting.map(({ node }) => node.name);
  if (names.every((name) => opinion?.refusals.has(name)))
    return preemptionStep(now, advice, names.length > 0);
  return ask(askAboutNodes(extenders, pod, names).then((answer) => ({ opinion: answer })));
}

function bestOf(fitting: readonly RankedNode[], { scores }: Opinion, nominated: string | undefined) {
  let best: RankedNode | undefined;
  for (const { node, score } of fitting) {
    const added = scores.get(node.name);
    if (added === undefined) continue;
    if (node.name === nominated) return node;
    if (!best || score + added > best.score) best = { node, score: score + added };
  }
  return best?.node;
}

function preemptionStep(now: Case, { opinion, victims }: Advice, fitsSomewhere: boolean): Step {
  const { pod, extenders, placement, preemptor, nominated } = now;
  const message = explain(placement, opinion);
  const candidate = preemptor.waitsOn(placement, nominated) ?? leastHarmful(stillEnough(victims, placement));
  if (candidate) return { kind: "preempt", candidate, message };
  if (victims) return { kind: "retry", message: `${message} The extenders allow no preemption that helps.` };
  const candidates = preemptor.candidates(placement);
  if (candidates.length === 0) return fitsSomewhere ? { kind: "retry", message } : { kind: "park" };
  const offer = new Map(candidates.map((each) => [each.node.name, { ...each, pods: each.victims }]));
  const answer = askAboutVictims(extenders, pod, offer, (uid) => placement.snapshot.pods.get(uid));
  return ask(answer.then((allowed) => ({ opinion, victims: allowed })));
}

/** The nodes on which the pod fits once just these victims, and the lesser pods that are leaving, have gone. */
function stillEnough(offer: Offer | undefined, placement: Placement): Candidate[] {
  const { snapshot, shape } = placement;
  return [...(offer ?? [])].flatMap(([name, { pods, violations }]) => {
    const node = snapshot.node(name);
    if (!node) return [];
    const chosen = new Set(pods.map(({ uid }) => uid));
    const victims = withoutLesser(snapshot, node, shape.priority, (lesser) => {
      const staying = lesser.filter(({ state }) => state === "staying");
      for (const pod of staying) if (!chosen.has(pod.uid)) snapshot.addPod(pod);
      return placement.again().filter(node) === FITS && staying.filter(({ uid }) => chosen.has(uid));
    });
    return victims ? { node, victims: victims.sort(mostImportantFirst), violations } : [];
  });
}

function explain(placement: Placement, opinion: Opinion | undefined): string {
  const advised = placement.again();
  advised.clusterFilters.push({
    plugin: { name: "Extenders" },
    filter({ name }) {
      const reason = opinion?.refusals.get(name);
      return reason ? unresolvable(reason) : FITS;
    },
  });
  return diagnose(advised).message;
}

function ask(answer: Promise<Advice>): Step {
  return { kind: "ask", advice: answer.catch((error: unknown) => ({ failure: (error as Error).message })) };
}
