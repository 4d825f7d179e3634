import { countIndexes, type IndexRange, parseIndexes } from "@reddwarf/core";

/** Indexes of a Job, held as ranges, since there may be two billion. */
export class IndexSet {
  private constructor(private readonly ranges: readonly IndexRange[]) {}

  /** Drops what a Job that was scaled down to `completions` no longer has. */
  static parse(text: string | undefined, completions = 0): IndexSet {
    return new IndexSet(
      (parseIndexes(text ?? "", Infinity) ?? [])
        .filter(([first]) => first < completions)
        .map(([first, last]) => [first, Math.min(last, completions - 1)]),
    );
  }

  get size(): number {
    return countIndexes(this.ranges);
  }

  has(index: number): boolean {
    return this.ranges.some(([first, last]) => first <= index && index <= last);
  }

  with(indexes: readonly number[]): IndexSet {
    return this.union(new IndexSet(indexes.map((index) => [index, index])));
  }

  union(other: IndexSet): IndexSet {
    const merged: [number, number][] = [];
    for (const [first, last] of [...this.ranges, ...other.ranges].sort(([a], [b]) => a - b)) {
      const previous = merged.at(-1);
      if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
      else merged.push([first, last]);
    }
    return new IndexSet(merged);
  }

  /** The indexes below `completions` that it lacks, rising. */
  *gaps(completions: number): Iterable<number> {
    let next = 0;
    for (const [first, last] of [...this.ranges, [completions, completions] as const]) {
      while (next < Math.min(first, completions)) yield next++;
      next = last + 1;
    }
  }

  /** As `1,2,4-6`: a range has at least three. */
  toString(): string {
    return this.ranges
      .map(([first, last]) => (first === last ? first : `${first}${last === first + 1 ? "," : "-"}${last}`))
      .join(",");
  }
}
