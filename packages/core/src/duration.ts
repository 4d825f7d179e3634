const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/gy;

/** Reads `40s`, `1h30m` or `7d` as milliseconds. Anything else, a bare number included, is undefined. */
export function parseDurationMs(text: string): number | undefined {
  let totalMs = 0;
  let length = 0;
  for (const [part, amount, unit = ""] of text.matchAll(PART)) {
    totalMs += Number(amount) * (UNIT_MS[unit] ?? 0);
    length += part.length;
  }
  return length > 0 && length === text.length ? totalMs : undefined;
}
