import type { RE2JS } from "re2js";
import { type Budget, fail, traversal } from "../budget";
import { define, likeFirst, type Traits } from "../overload";
import { Pattern, PATTERN_SIZE_MAX, patternSize } from "../pattern";
import { List } from "../values";

const CACHED_MAX = 256;
/** How many steps of the matcher, at worst, make one unit of cost. */
const STEPS_PER_COST = 50;

const cache = new Map<string, Pattern>();

function compiled(source: string): Pattern {
  let pattern = cache.get(source);
  if (pattern) return pattern;
  if (patternSize(source) > PATTERN_SIZE_MAX)
    fail(`a regular expression has at most ${PATTERN_SIZE_MAX} parts, with its repeats written out`);
  try {
    pattern = new Pattern(source);
  } catch (error) {
    return fail(`invalid regular expression: ${(error as Error).message}`);
  }
  if (cache.size >= CACHED_MAX) cache.clear();
  cache.set(source, pattern);
  return pattern;
}

/** A short pattern such as `a{1000}` makes a long program, so a search is charged by the program. */
function search<T>(source: string, text: string, budget: Budget, look: (regex: RE2JS) => T): T {
  const { allowance } = budget;
  const pattern = cache.get(source) ?? allowance.cutShort(() => compiled(source)) ?? budget.failAsLate();
  budget.charge((text.length * pattern.states) / STEPS_PER_COST);
  return pattern.search(text, allowance, look) ?? budget.failAsLate();
}

function findAll([text, pattern, limit = -1n]: [string, string, bigint?], budget: Budget): string[] {
  return search(pattern, text, budget, (regex) => {
    const matcher = regex.matcher(text);
    const found: string[] = [];
    while ((limit < 0 || found.length < limit) && matcher.find()) {
      // Each search may read to the end of the text.
      budget.charge(1 + text.length / 1000);
      found.push(matcher.group() ?? "");
    }
    return found;
  });
}

const matches = ([text, pattern]: [string, string], budget: Budget) =>
  search(pattern, text, budget, (regex) => regex.test(text));

const MATCHING: Traits = {
  estimate: ([text, pattern]) => traversal((text?.size ?? 0) + 1) * Math.ceil((pattern?.size ?? 0) / 4),
  bound: likeFirst,
  checkLiterals([, pattern]) {
    if (typeof pattern === "string") compiled(pattern);
  },
};

export const regex = [
  define("matches(string, string): bool", matches, MATCHING),
  define("string.matches(string): bool", matches, MATCHING),
  define(
    "string.find(string): string",
    (args: [string, string], budget) => findAll([...args, 1n], budget)[0] ?? "",
    MATCHING,
  ),
  define(
    "string.findAll(string, int?): list<string>",
    (args: [string, string, bigint?], budget) => List.of(findAll(args, budget)),
    MATCHING,
  ),
];
