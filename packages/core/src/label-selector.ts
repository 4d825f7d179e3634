import type { LabelSelector } from "./api/types.generated";
import { getOwn } from "./json";
import { checkLabelValue, checkQualifiedName } from "./names";

export type Labels = Readonly<Record<string, string>>;

/** One condition on a label. Label and node selectors in objects use the same operators. */
export interface LabelRequirement {
  readonly key: string;
  readonly operator: string;
  readonly values?: readonly string[];
}

export class SelectorError extends Error {
  override readonly name = "SelectorError";
}

const INTEGER = /^[+-]?\d+$/;

export function matchesLabels(
  requirements: readonly LabelRequirement[],
  labels: Labels | undefined,
): boolean {
  return requirements.every((requirement) => meets(requirement, getOwn(labels, requirement.key)));
}

function meets({ operator, values = [] }: LabelRequirement, value: string | undefined): boolean {
  if (value === undefined) return operator === "NotIn" || operator === "DoesNotExist";
  switch (operator) {
    case "In":
      return values.includes(value);
    case "NotIn":
      return !values.includes(value);
    case "Gt":
      return INTEGER.test(value) && Number(value) > Number(values[0]);
    case "Lt":
      return INTEGER.test(value) && Number(value) < Number(values[0]);
    default:
      return operator === "Exists";
  }
}

export function requirementsOf({
  matchLabels = {},
  matchExpressions = [],
}: LabelSelector): LabelRequirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({
    key,
    operator: "In",
    values: [value],
  }));
  return [...equalities, ...matchExpressions];
}

/** The text that `parseLabelSelector` reads, sorted by key. */
export function formatLabelSelector(requirements: readonly LabelRequirement[]): string {
  const format = ({ key, operator, values = [] }: LabelRequirement) => {
    if (operator === "Exists") return key;
    if (operator === "DoesNotExist") return `!${key}`;
    const sign = { In: "=", NotIn: "!=", Gt: ">", Lt: "<" }[operator];
    if (sign && values.length === 1) return `${key}${sign}${values.join()}`;
    return `${key} ${operator.toLowerCase()} (${values.toSorted().join()})`;
  };
  return requirements
    .toSorted((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
    .map(format)
    .join();
}

const WORD = String.raw`[^\s!=<>(),]`;
const TERM = new RegExp(
  String.raw`(?:!\s*(?<absent>${WORD}+)|(?<key>${WORD}+)` +
    String.raw`(?:\s*(?<sign>==?|!=|>|<)\s*(?<value>${WORD}*)|\s+(?<set>in|notin)\s*\((?<list>[^()]*)\))?)` +
    String.raw`\s*(?:,\s*(?=\S)|$)`,
  "y",
);
const OPERATORS: Record<string, string> = {
  "=": "In",
  "==": "In",
  in: "In",
  "!=": "NotIn",
  notin: "NotIn",
  ">": "Gt",
  "<": "Lt",
};

/** Reads `tier=web,env notin (dev,test),!canary`. */
export function parseLabelSelector(selector: string): LabelRequirement[] {
  // Single spaces keep the pattern's backtracking short.
  const text = selector.trim().replace(/\s+/g, " ");
  const requirements: LabelRequirement[] = [];
  for (let at = 0; at < text.length; at = TERM.lastIndex) {
    TERM.lastIndex = at;
    const term = TERM.exec(text)?.groups;
    if (!term) throw new SelectorError(`unable to parse requirement: ${JSON.stringify(text.slice(at))}`);
    const { absent, key = absent ?? "", sign, value, set, list } = term;
    const operator = absent ? "DoesNotExist" : (OPERATORS[sign ?? set ?? ""] ?? "Exists");
    const values = (value ?? list)?.split(",").map((item) => item.trim());
    requirements.push(checked({ key, operator, values }));
  }
  return requirements;
}

function checked(requirement: LabelRequirement): LabelRequirement {
  const refuse = (what: string, problem: string | undefined) => {
    if (problem) throw new SelectorError(`unable to parse requirement: ${JSON.stringify(what)}: ${problem}`);
  };
  const compares = requirement.operator === "Gt" || requirement.operator === "Lt";
  refuse(requirement.key, checkQualifiedName(requirement.key));
  for (const value of requirement.values ?? []) {
    refuse(value, compares && !INTEGER.test(value) ? "must be an integer" : checkLabelValue(value));
  }
  return requirement;
}
