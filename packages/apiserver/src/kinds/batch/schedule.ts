// The syntax of a CronJob's schedule. Cron libraries take more than Kubernetes does (seconds, L, W, #).
import type { SyntaxCheck } from "@reddwarf/core";

interface CronField {
  readonly title: string;
  readonly min: number;
  readonly max: number;
  /** Stand for the numbers from `min` up. */
  readonly names?: readonly string[];
}

const FIELDS: readonly CronField[] = [
  { title: "minute", min: 0, max: 59 },
  { title: "hour", min: 0, max: 23 },
  { title: "day of the month", min: 1, max: 31 },
  { title: "month", min: 1, max: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  { title: "day of the week", min: 0, max: 6, names: "sun mon tue wed thu fri sat".split(" ") },
];
const SHORTHANDS = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];
const INTERVAL = /^@every [-+]?(0|((\d+(\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h))+)$/;
const RANGE = /^(?:[*?]|(?<first>\+?\w+)(?:-(?<last>\+?\w+))?)(?:\/\+?0*[1-9]\d*)?$/;

export const checkSchedule: SyntaxCheck = (schedule) => {
  if (schedule.includes("TZ")) return "cannot hold TZ or CRON_TZ: use the field timeZone";
  if (schedule.startsWith("@")) {
    return SHORTHANDS.includes(schedule) || INTERVAL.test(schedule)
      ? undefined
      : `must be one of ${SHORTHANDS.join(", ")}, or like "@every 1h30m"`;
  }
  const words = schedule.trim().split(/\s+/);
  if (words.length !== FIELDS.length) return `must have ${FIELDS.length} fields, but has ${words.length}`;
  for (const [index, field] of FIELDS.entries()) {
    const wrong = words[index]?.split(",").find((range) => range && !isRange(range, field));
    if (wrong)
      return `the ${field.title} "${wrong.slice(0, 40)}" must be *, or a number or a rising range within ${field.min}-${field.max}, with an optional /step`;
  }
  return undefined;
};

function isRange(range: string, { min, max, names = [] }: CronField): boolean {
  const match = RANGE.exec(range);
  const { first, last = first } = match?.groups ?? {};
  if (first === undefined || last === undefined) return match !== null;
  const numberOf = (word: string) => {
    const index = names.indexOf(word.toLowerCase());
    return index >= 0 ? min + index : /^\+?\d+$/.test(word) ? Number(word) : NaN;
  };
  return min <= numberOf(first) && numberOf(first) <= numberOf(last) && numberOf(last) <= max;
}

export const checkTimeZone: SyntaxCheck = (name) =>
  isTimeZone(name) ? undefined : "must be a zone of the IANA database, such as Europe/Lisbon";

/** Intl knows further abbreviations, such as PST, that the database doesn't. */
const THREE_LETTER_ZONES = "CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET".split(" ");

function isTimeZone(name: string): boolean {
  if (name.length === 3) return THREE_LETTER_ZONES.includes(name);
  // Intl also takes offsets, and names in any letter case.
  if (!/^[A-Z][-+\w]*(\/[A-Z][-+\w]*)*$/.test(name)) return false;
  try {
    const known = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
    return known === name || known.toLowerCase() !== name.toLowerCase();
  } catch {
    return false;
  }
}
