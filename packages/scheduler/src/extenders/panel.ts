// Puts one question to all the extenders of a pod. A failure rejects, unless its extender is ignorable.
import type { Pod } from "@reddwarf/core";
import type { Resident } from "../snapshot/resident";
import type { Extender, Offer } from "./extender";

/** An extender's top score, which is worth as much as a plugin's 1. */
const SCORE_MAX = 10;

export interface Opinion {
  /** Of each node that all of them accept, the weighted sum of their scores. */
  readonly scores: ReadonlyMap<string, number>;
  readonly refusals: ReadonlyMap<string, string>;
}

export async function askAboutNodes(
  extenders: readonly Extender[],
  pod: Pod,
  offered: readonly string[],
): Promise<Opinion> {
  const refusals = new Map<string, string>();
  const failed = new Set<Extender>();
  let left = offered;
  for (const extender of extenders) {
    if (!extender.config.verbs.filter || left.length === 0) continue;
    const refused = await unlessIgnorable(extender, extender.filter(pod, left));
    if (!refused) failed.add(extender);
    for (const [node, reason] of refused ?? []) refusals.set(node, reason);
    left = left.filter((node) => !refusals.has(node));
  }
  const scores = new Map(left.map((node) => [node, 0]));
  const scorers = extenders.filter(
    (each) => left.length > 1 && each.config.verbs.prioritize && !failed.has(each),
  );
  await Promise.all(
    scorers.map(async (extender) => {
      for (const [node, score] of (await unlessIgnorable(extender, extender.prioritize(pod, left))) ?? [])
        scores.set(node, (scores.get(node) ?? 0) + (extender.config.weight * score) / SCORE_MAX);
    }),
  );
  return { scores, refusals };
}

/** One that can't judge victims is asked to filter the nodes, so that nobody is evicted where it would refuse. */
export async function askAboutVictims(
  extenders: readonly Extender[],
  pod: Pod,
  offered: Offer,
  residentOf: (uid: string) => Resident | undefined,
): Promise<Offer> {
  let left = offered;
  for (const extender of extenders) {
    const { preempt, filter } = left.size > 0 ? extender.config.verbs : {};
    if (preempt) {
      left = (await unlessIgnorable(extender, extender.preempt(pod, left, residentOf))) ?? left;
    } else if (filter) {
      const refused = await unlessIgnorable(extender, extender.filter(pod, [...left.keys()]));
      left = new Map([...left].filter(([node]) => !refused?.has(node)));
    }
  }
  return left;
}

function unlessIgnorable<T>({ config }: Extender, answer: Promise<T>): Promise<T | undefined> {
  return config.ignorable ? answer.catch(() => undefined) : answer;
}
