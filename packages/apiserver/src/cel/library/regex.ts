import { RE2JS } from "re2js";
import { type Budget, fail, traversal } from "../budget";
import { define, likeFirst, type Traits } from "../overload";
import { PATTERN_SIZE_MAX, patternSize } from "../pattern-size";
import { List } from "../values";

const CACHED_MAX = 256;
/** How many steps of the matcher, at worst, make one unit of cost. */
const STEPS_PER_COST = 50;

const cache = new Map<string, RE2JS>();

function compiled(pattern: string, budget?: Budget): RE2JS {
  let regex = cache.get(pattern);
  if (regex) return regex;
  if (patternSize(pattern) > PATTERN_SIZE_MAX)
    fail(`a regular expression has at most ${PATTERN_SIZE_MAX} parts, with its repeats written out`);
  try {
    regex = RE2JS.compile(pattern);
  } catch (error) {
    return fail(`invalid regular expression: ${(error as Error).message}`);
  }
  budget?.charge(regex.programSize());
  if (cache.size >= CACHED_MAX) cache.clear();
  cache.set(pattern, regex);
  return regex;
}

/** A short pattern such as `a{1000}` makes a long program, so a match is charged by the program. */
function paidFor(pattern: string, text: string, budget: Budget): RE2JS {
  const regex = compiled(pattern, budget);
  budget.charge((text.length * regex.programSize()) / STEPS_PER_COST);
  return regex;
}

function findAll([text, pattern, limit = -1n]: [string, string, bigint?], budget: Budget): string[] {
  const matcher = paidFor(pattern, text, budget).matcher(text);
  const found: string[] = [];
  while ((limit < 0 || found.length < limit) && matcher.find()) {
    // Each search may read to the end of the text.
    budget.charge(1 + text.length / 1000);
    found.push(matcher.group() ?? "");
  }
  return found;
}

const matches = ([text, pattern]: [string, string], budget: Budget) =>
  paidFor(pattern, text, budget).test(text);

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
