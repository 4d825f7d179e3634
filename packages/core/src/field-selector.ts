import { SelectorError } from "./label-selector";

export interface FieldRequirement {
  readonly field: string;
  readonly value: string;
  readonly negated: boolean;
}

const TERMS = /(?:\\.?|[^\\,])+/gs;
const TERM = /^(?<field>[^=]*?)(?<operator>!=|==?)(?<value>(?:\\[\\,=]|[^\\=])*)$/s;

/** Reads `spec.nodeName=a,status.phase!=Failed`. A backslash escapes `\`, `,` and `=` in a value. */
export function parseFieldSelector(selector: string): FieldRequirement[] {
  return (selector.match(TERMS) ?? []).map((term) => {
    const { field, operator, value } = TERM.exec(term)?.groups ?? {};
    if (field === undefined || value === undefined) {
      throw new SelectorError(`invalid selector: '${selector}'; can't understand '${term}'`);
    }
    return { field, value: value.replace(/\\(.)/g, "$1"), negated: operator === "!=" };
  });
}

export function matchesFields(
  requirements: readonly FieldRequirement[],
  valueOf: (field: string) => string,
): boolean {
  return requirements.every(({ field, value, negated }) => (valueOf(field) === value) !== negated);
}
