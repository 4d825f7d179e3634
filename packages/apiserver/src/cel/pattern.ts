// RE2, which takes time in proportion to the text and to the size of the pattern.
import { RE2JS } from "re2js";
import type { Allowance } from "./allowance";

/** In states of the matcher. `.{1000}` has a thousand. */
export const PATTERN_SIZE_MAX = 10_000;

/** As characters times states. So many take a few milliseconds at worst. */
const UNWATCHED_STEPS_MAX = 100_000;

const TOKEN = /\\[pPx]\{\w*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]?|\{(\d+)(?:,(\d*))?\}|./gs;

/** A compiled pattern. */
export class Pattern {
  readonly states: number;
  /** Absent during a search, since one that is stopped leaves it in disorder. */
  private regex: RE2JS | undefined;

  /** Throws if it is malformed. Even a short one can take long. */
  constructor(private readonly source: string) {
    this.regex = RE2JS.compile(source);
    this.states = this.regex.programSize();
  }

  /** Gives undefined if the time runs out. Most long texts are quick, and only trying tells which are not. */
  search<T>(text: string, allowance: Allowance, look: (regex: RE2JS) => T): T | undefined {
    const work = () => {
      const regex = this.regex ?? RE2JS.compile(this.source);
      this.regex = undefined;
      const result = look(regex);
      this.regex = regex;
      return result;
    };
    return this.regex && text.length * this.states <= UNWATCHED_STEPS_MAX ? work() : allowance.cutShort(work);
  }
}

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
