import type { Allowance } from "../../cel/allowance";
import { Pattern, PATTERN_SIZE_MAX, patternSize } from "../../cel/pattern";

const TOTAL_SIZE_MAX = 200_000;

/** The patterns of one CRD, or of one of its schemas. Each is compiled once. */
export class Patterns {
  private readonly compiled = new Map<string, Pattern>();
  private totalSize = 0;

  /** Says why a new pattern can't be used, if it can't. */
  problemWith(source: string, allowance: Allowance): string | undefined {
    if (this.compiled.has(source)) return undefined;
    const size = patternSize(source);
    if (size > PATTERN_SIZE_MAX)
      return `would run too long: with its repeats written out it has more than ${PATTERN_SIZE_MAX} parts`;
    if ((this.totalSize += size) > TOTAL_SIZE_MAX)
      return `the patterns of one CRD may have ${TOTAL_SIZE_MAX} parts together`;
    try {
      return allowance.cutShort(() => this.compile(source)) ? undefined : allowance.complaint;
    } catch (error) {
      return `must be a valid regular expression, but isn't: ${(error as Error).message}`;
    }
  }

  /** For a pattern that has no problem. Gives undefined if the time runs out. */
  matches(source: string, text: string, allowance: Allowance): boolean | undefined {
    const pattern = this.compiled.get(source) ?? allowance.freeOfCharge(() => this.compile(source));
    return pattern.search(text, allowance, (regex) => regex.test(text));
  }

  private compile(source: string): Pattern {
    const pattern = new Pattern(source);
    this.compiled.set(source, pattern);
    return pattern;
  }
}
