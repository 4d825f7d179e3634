const TIME_UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
] as const;
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

const numbers = new Intl.NumberFormat("en");
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { weekday: "short", day: "numeric", month: "short" });

/** So that `web-2` comes before `web-10`. */
export const { compare: compareNames } = new Intl.Collator("en", { numeric: true });

export const formatCount = (count: number): string => numbers.format(count);
export const formatClock = (time: string | number): string => clock.format(new Date(time));
export const formatDay = (time: string | number): string => calendar.format(new Date(time));
export const formatMoment = (time: string | number): string => `${formatDay(time)}, ${formatClock(time)}`;

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** The plural with the kind's capitals: `NetworkPolicies`. */
export function titleOfKind({ kind, plural }: { kind: string; plural: string }): string {
  return plural.replace(/./g, (letter, at: number) =>
    kind[at] === letter.toUpperCase() ? kind[at] : letter,
  );
}

/** In the largest unit of which there are two: `90s`, `2m`, `47h`, `2d`. */
export function formatSpan(elapsedMs: number): string {
  const [unit, unitMs] = TIME_UNITS.find(([, size]) => elapsedMs >= 2 * size) ?? ["s", 1000];
  return `${Math.floor(Math.max(0, elapsedMs) / unitMs)}${unit}`;
}

export function formatCpu(millis: number): string {
  if (millis > 0 && millis < 1000) return `${millis}m`;
  return `${rounded(millis / 1000)} ${millis === 1000 ? "core" : "cores"}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1);
  return `${rounded(bytes / 1024 ** power)} ${BYTE_UNITS[power] ?? ""}`;
}

export function formatShare(part: number, whole: number): string {
  return `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
}

/** Controls, and the marks that reverse text, would be unseen or would disguise what is around them. */
export function withVisibleControls(text: string): string {
  return text.replace(/(?![\t\n]|\r\n)[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex.padStart(4, "0")}` : `\\x${hex.padStart(2, "0")}`;
  });
}

const rounded = (value: number) => numbers.format(Number(value.toFixed(value < 100 ? 1 : 0)));
