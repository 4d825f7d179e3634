// A schema's patterns are RE2, which takes time in proportion to the text and to the size of the pattern.
import { RE2JS } from "re2js";
import { PATTERN_SIZE_MAX, patternSize } from "../../cel/pattern-size";
import type { Allowance } from "./allowance";

const TOTAL_SIZE_MAX = 200_000;
/** What all the matches of one request may take at worst, as characters times states. */
const STEPS_MAX = 50_000_000;

interface Compiled {
  readonly regex: RE2JS;
  readonly size: number;
}

/** The patterns of one CRD, or of one of its schemas. Each is compiled once. */
export class Patterns {
  private readonly compiled = new Map<string, Compiled>();
  private totalSize = 0;

  /** Those of a stored CRD have been compiled before, and need no allowance. */
  constructor(readonly allowance?: Allowance) {}

  /** Says why a pattern can't be used, if it can't. */
  problemWith(pattern: string): string | undefined {
    if (this.compiled.has(pattern)) return undefined;
    const size = patternSize(pattern);
    if (size > PATTERN_SIZE_MAX)
      return `would run too long: with its repeats written out it has more than ${PATTERN_SIZE_MAX} parts`;
    if ((this.totalSize += size) > TOTAL_SIZE_MAX)
      return `the patterns of one CRD may have ${TOTAL_SIZE_MAX} parts together`;
    if (this.allowance?.isSpent) return this.allowance.complaint;
    try {
      this.compiled.set(pattern, { regex: RE2JS.compile(pattern), size });
      return undefined;
    } catch (error) {
      return `must be a valid regular expression, but isn't: ${(error as Error).message}`;
    }
  }

  /** For one request. What it returns gives undefined for a match that would take that request too long. */
  matcher(): (pattern: string, text: string) => boolean | undefined {
    let stepsLeft = STEPS_MAX;
    return (pattern, text) => {
      const found = this.problemWith(pattern) ? undefined : this.compiled.get(pattern);
      const steps = (found?.size ?? Infinity) * (text.length + 1);
      if (steps > stepsLeft) return undefined;
      stepsLeft -= steps;
      return found?.regex.test(text);
    };
  }
}
