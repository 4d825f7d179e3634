/** In states of the matcher. `.{1000}` has a thousand. */
export const PATTERN_SIZE_MAX = 10_000;

const TOKEN = /\\[pPx]\{\w*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]?|\{(\d+)(?:,(\d*))?\}|./gs;

/** Counted from the text, since compiling a pattern that repeats much is itself slow. */
export function patternSize(pattern: string): number {
  if (pattern.length > PATTERN_SIZE_MAX) return pattern.length;
  const outer: number[] = [];
  let [size, last] = [0, 0];
  for (const [token, least, most] of pattern.matchAll(TOKEN)) {
    if (token === "(") {
      outer.push(size);
      size = last = 0;
    } else if (token === ")") {
      last = size + 1;
      size = last + (outer.pop() ?? 0);
    } else if (least) {
      const times = Math.max(Number(least), Number(most ?? 0), 1);
      size += last * (times - 1);
      last *= times;
    } else {
      size += last = 1;
    }
  }
  return outer.reduce((sum, each) => sum + each, size);
}
