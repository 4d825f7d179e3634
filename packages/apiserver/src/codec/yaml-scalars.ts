// Kubernetes reads YAML 1.1, less its dates and its numbers in base 60.

const spellings = (...words: string[]) =>
  words.flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)]);

const WORDS = new Map<string, boolean | number | null>([
  ...spellings("", "~", "null").map((word) => [word, null] as const),
  ...spellings("true", "yes", "y", "on").map((word) => [word, true] as const),
  ...spellings("false", "no", "n", "off").map((word) => [word, false] as const),
  ...[".nan", ".NaN", ".NAN"].map((word) => [word, NaN] as const),
]);

const INFINITY = /^[-+]?\.(?:inf|Inf|INF)$/;
const INTEGER_WITH_BASE = /^([-+]?)0(x[\da-f]+|b[01]+|o?[0-7]+)$/i;
const DECIMAL = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;

/** What a scalar without quotes stands for. */
export function resolvePlain(text: string): string | number | boolean | null {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text)) return text;
  if (INFINITY.test(text)) return Infinity;
  const number = readNumber(text.replaceAll("_", ""));
  return Number.isFinite(number) ? number : text;
}

function readNumber(text: string): number {
  const [, sign, digits] = INTEGER_WITH_BASE.exec(text) ?? [];
  if (!digits) return DECIMAL.test(text) ? Number(text) : NaN;
  const magnitude = Number(/^\d/.test(digits) ? `0o${digits}` : `0${digits}`);
  if (magnitude > 2 ** 64) return DECIMAL.test(text) ? Number(text) : NaN;
  return sign === "-" ? -magnitude : magnitude;
}
