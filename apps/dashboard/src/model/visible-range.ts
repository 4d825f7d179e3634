/** The rows from `first` up to `end` are drawn. Empty space stands for those before and after. */
export interface VisibleRange {
  readonly first: number;
  readonly end: number;
  readonly beforePx: number;
  readonly afterPx: number;
}

/** Which rows reach into the stretch from `fromPx` to `toPx`. */
export function visibleRange(heights: readonly number[], fromPx: number, toPx: number): VisibleRange {
  const range = { first: 0, end: 0, beforePx: 0, afterPx: 0 };
  let topPx = 0;
  for (const height of heights) {
    if (topPx + height <= fromPx) {
      range.first++;
      range.beforePx += height;
    }
    if (topPx < toPx) range.end++;
    else range.afterPx += height;
    topPx += height;
  }
  return range;
}
