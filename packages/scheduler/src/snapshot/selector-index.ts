import type { LabelRequirement, Labels } from "@reddwarf/core";
import { Buckets } from "./buckets";

/** A requirement that names the values which every match has one of. */
export function anchorOf(selector: readonly LabelRequirement[]): LabelRequirement | undefined {
  return selector.find(({ operator }) => operator === "In");
}

/** Things that have selectors, filed so that few need to be tried on a given set of labels. */
export class SelectorIndex<T> {
  /** By the key of their anchor, then by its values. */
  private readonly anchored = new Map<string, Buckets<T>>();
  private readonly unanchored = new Set<T>();

  add(selector: readonly LabelRequirement[], item: T): void {
    this.file("add", selector, item);
  }

  delete(selector: readonly LabelRequirement[], item: T): void {
    this.file("delete", selector, item);
  }

  /** All whose selector matches, and some whose selector doesn't. */
  candidatesFor(labels: Labels | undefined): T[] {
    const found = this.unanchored.size > 0 ? [...this.unanchored] : [];
    if (this.anchored.size === 0) return found;
    for (const key in labels) {
      const byValue = this.anchored.get(key);
      if (byValue) for (const item of byValue.get(labels[key] ?? "")) found.push(item);
    }
    return found;
  }

  private file(action: "add" | "delete", selector: readonly LabelRequirement[], item: T): void {
    const anchor = anchorOf(selector);
    if (!anchor) {
      this.unanchored[action](item);
      return;
    }
    const byValue = this.anchored.get(anchor.key) ?? new Buckets<T>();
    for (const value of anchor.values ?? []) byValue[action](value, item);
    if (byValue.isEmpty) this.anchored.delete(anchor.key);
    else this.anchored.set(anchor.key, byValue);
  }
}
