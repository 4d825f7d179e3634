import type { LabelRequirement, Labels } from "@reddwarf/core";
import { Buckets } from "./buckets";

/** A requirement that names the values which every match has one of. */
export function anchorOf(selector: readonly LabelRequirement[]): LabelRequirement | undefined {
  return selector.find(({ operator }) => operator === "In");
}

const UNANCHORED = "";

/** Things that have selectors, filed so that few need to be tried on a given set of labels. */
export class SelectorIndex<T> {
  private readonly buckets = new Buckets<T>();

  add(selector: readonly LabelRequirement[], item: T): void {
    for (const key of keysOf(selector)) this.buckets.add(key, item);
  }

  delete(selector: readonly LabelRequirement[], item: T): void {
    for (const key of keysOf(selector)) this.buckets.delete(key, item);
  }

  /** All whose selector matches, and some whose selector doesn't. */
  candidatesFor(labels: Labels = {}): T[] {
    if (this.buckets.isEmpty) return [];
    const found = [...this.buckets.get(UNANCHORED)];
    for (const key in labels)
      for (const item of this.buckets.get(`${key}=${labels[key] ?? ""}`)) found.push(item);
    return found;
  }
}

function keysOf(selector: readonly LabelRequirement[]): string[] {
  const anchor = anchorOf(selector);
  return anchor?.values?.map((value) => `${anchor.key}=${value}`) ?? [UNANCHORED];
}
