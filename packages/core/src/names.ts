// The syntax of names and labels. Each check returns what is wrong with its value, or nothing.

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_PART = /^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$/;

export type SyntaxCheck = (value: string) => string | undefined;

export function syntaxCheck(pattern: RegExp, lengthMax: number, rule: string): SyntaxCheck {
  return (value) => {
    if (value.length > lengthMax) return `must be no more than ${lengthMax} characters`;
    return pattern.test(value) ? undefined : rule;
  };
}

const ENDS = "with a letter or digit at each end";

export const checkDnsLabel = syntaxCheck(
  DNS_LABEL,
  63,
  `must be an RFC 1123 label: lower-case letters, digits and '-', ${ENDS}`,
);

export const checkDnsSubdomain = syntaxCheck(
  DNS_SUBDOMAIN,
  253,
  `must be an RFC 1123 subdomain: lower-case letters, digits, '-' and '.', ${ENDS}`,
);

const checkLabelPart = syntaxCheck(
  LABEL_PART,
  63,
  `must consist of letters, digits, '-', '_' and '.', ${ENDS}`,
);

export const checkLabelValue: SyntaxCheck = (value) => (value === "" ? undefined : checkLabelPart(value));

/** A name with an optional DNS prefix, as label keys have it: `example.com/tier`. */
export const checkQualifiedName: SyntaxCheck = (value) => {
  const slash = value.indexOf("/");
  const prefixProblem = slash < 0 ? undefined : checkDnsSubdomain(value.slice(0, slash));
  if (prefixProblem) return `prefix part ${prefixProblem}`;
  const nameProblem = checkLabelPart(value.slice(slash + 1));
  return nameProblem && `name part ${nameProblem}`;
};

/** Of a custom kind. */
export const checkApiGroup: SyntaxCheck = (value) =>
  checkDnsSubdomain(value) ?? (value.includes(".") ? undefined : "must have a dot in it");
