export type IndexRange = readonly [first: number, last: number];

/** Reads `1,3-5,9`. Undefined unless the indexes rise and all are below `completions`. */
export function parseIndexes(text: string, completions: number): IndexRange[] | undefined {
  const ranges: IndexRange[] = [];
  for (const part of text ? text.split(",") : []) {
    const [, from, to] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
    const [first, last] = [Number(from), Number(to ?? from)];
    const rises = first > (ranges.at(-1)?.[1] ?? -1) && (to === undefined || last > first);
    if (!rises || last >= completions) return undefined;
    ranges.push([first, last]);
  }
  return ranges;
}

export function countIndexes(ranges: readonly IndexRange[]): number {
  return ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);
}
