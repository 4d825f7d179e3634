import type { Json } from "@reddwarf/core";

/** What makes two items the same item: their merge key, or their value. */
export type Identify = (item: Json) => Json;

/**
 * Orders a list after a strategic merge. The items that `order` names come in that order. Each of the others
 * goes ahead of the first named item that it was ahead of in `before`, but gives way to new ones.
 */
export function arrange(items: Json[], order: Json[], before: Json[], identify: Identify): Json[] {
  const ranksIn = (list: Json[]) =>
    new Map(list.map((item, rank) => [identify(item), rank] as const).reverse());
  const [wanted, earlier] = [ranksIn(order), ranksIn(before)];
  const rank = (ranks: Map<Json, number>, item: Json) => ranks.get(identify(item)) ?? NaN;
  const sorted = (list: Json[], ranks: Map<Json, number>) =>
    list.sort((a, b) => rank(ranks, a) - rank(ranks, b) || 0);

  const named = sorted(
    items.filter((item) => wanted.has(identify(item))),
    wanted,
  );
  const others = sorted(
    items.filter((item) => !wanted.has(identify(item))),
    earlier,
  ).reverse();
  const arranged: Json[] = [];
  for (const item of named) {
    for (
      let other;
      (other = others.at(-1)) !== undefined && rank(earlier, other) < rank(earlier, item);
      others.pop()
    )
      arranged.push(other);
    arranged.push(item);
  }
  return arranged.concat(others.reverse());
}

export function isSubsequence(part: Json[], whole: Json[]): boolean {
  let matched = 0;
  for (const item of whole) if (item === part[matched]) matched++;
  return matched === part.length;
}
