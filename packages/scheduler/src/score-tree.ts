export const REFUSED = -Infinity;

/** Scores by index, as the leaves of a binary tree in which each fork holds the highest score below it. */
export class ScoreTree {
  /** A power of two. */
  readonly capacity: number;
  /** The root is at 1, and the children of `at` are at `2 * at` and after it. */
  private readonly scores: Float32Array;

  constructor(size: number) {
    this.capacity = 2 ** Math.ceil(Math.log2(Math.max(size, 1)));
    this.scores = new Float32Array(2 * this.capacity).fill(REFUSED);
  }

  get(index: number): number {
    return this.scores[this.capacity + index] ?? REFUSED;
  }

  set(index: number, score: number): void {
    const { scores } = this;
    let highest = Math.fround(score);
    for (let at = this.capacity + index; at > 0 && scores[at] !== highest; at >>= 1) {
      scores[at] = highest;
      highest = Math.max(highest, scores[at ^ 1] ?? REFUSED);
    }
  }

  /**
   * The index whose score is highest with its bonus, which is at most `bonusMax`, or `REFUSED`.
   * The more promising side of each fork goes first, and a side that can't take the lead is skipped.
   */
  best(bonusOf: (index: number) => number, bonusMax: number): number | undefined {
    const { scores, capacity } = this;
    let best: number | undefined;
    let bestTotal = REFUSED;
    const forks = [1];
    for (let at = forks.pop(); at !== undefined; at = forks.pop()) {
      const score = scores[at] ?? REFUSED;
      if (score + bonusMax <= bestTotal) continue;
      if (at < capacity) {
        const first = scores[2 * at] === score ? 2 * at : 2 * at + 1;
        forks.push(first ^ 1, first);
        continue;
      }
      const total = score + bonusOf(at - capacity);
      if (total <= bestTotal) continue;
      best = at - capacity;
      bestTotal = total;
    }
    return best;
  }
}
