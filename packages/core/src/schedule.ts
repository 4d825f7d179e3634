// A CronJob's schedule. Cron libraries take more than Kubernetes does (seconds, L, W, #), and read some of the
// rest differently.
import { getOwn } from "./json";

export type Schedule =
  | { readonly kind: "interval"; readonly everyMs: number }
  | {
      readonly kind: "calendar";
      readonly minutes: ReadonlySet<number>;
      readonly hours: ReadonlySet<number>;
      readonly days: ReadonlySet<number>;
      /** January is 1. */
      readonly months: ReadonlySet<number>;
      /** Sunday is 0. */
      readonly weekdays: ReadonlySet<number>;
      /** Where neither `days` nor `weekdays` is a plain `*`, a date needs to be in only one of them. */
      readonly isEitherDayEnough: boolean;
    };

export class ScheduleError extends Error {
  override readonly name = "ScheduleError";
}

interface CronField {
  readonly title: string;
  readonly min: number;
  readonly max: number;
  /** Stand for the numbers from `min` up. */
  readonly names?: string;
}

const MINUTE = { title: "minute", min: 0, max: 59 };
const HOUR = { title: "hour", min: 0, max: 23 };
const DAY = { title: "day of the month", min: 1, max: 31 };
const MONTH = { title: "month", min: 1, max: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec" };
const WEEKDAY = { title: "day of the week", min: 0, max: 6, names: "sun mon tue wed thu fri sat" };
const SHORTHANDS = {
  "@yearly": "0 0 1 1 *",
  "@annually": "0 0 1 1 *",
  "@monthly": "0 0 1 * *",
  "@weekly": "0 0 * * 0",
  "@daily": "0 0 * * *",
  "@midnight": "0 0 * * *",
  "@hourly": "0 * * * *",
};
const UNIT_MS = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const INTERVAL = /^@every [-+]?(0|((\d+(\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h))+)$/;
const RANGE = /^(?:[*?]|(?<first>\+?\w+)(?:-(?<last>\+?\w+))?)(?:\/(?<step>\+?0*[1-9]\d*))?$/;
const PLAIN_STAR = /(^|,)[*?](\/\+?0*1)?(,|$)/;

export function parseSchedule(text: string): Schedule {
  if (text.includes("TZ")) throw new ScheduleError("cannot hold TZ or CRON_TZ: use the field timeZone");
  if (INTERVAL.test(text)) return { kind: "interval", everyMs: intervalMsOf(text) };
  const line = text.startsWith("@") ? getOwn(SHORTHANDS, text) : text;
  if (line === undefined)
    throw new ScheduleError(`must be one of ${Object.keys(SHORTHANDS).join(", ")}, or like "@every 1h30m"`);
  const words = line.trim().split(/\s+/);
  if (words.length !== 5) throw new ScheduleError(`must have 5 fields, but has ${words.length}`);
  const [minutes = "", hours = "", days = "", months = "", weekdays = ""] = words;
  return {
    kind: "calendar",
    minutes: valuesOf(minutes, MINUTE),
    hours: valuesOf(hours, HOUR),
    days: valuesOf(days, DAY),
    months: valuesOf(months, MONTH),
    weekdays: valuesOf(weekdays, WEEKDAY),
    isEitherDayEnough: !PLAIN_STAR.test(days) && !PLAIN_STAR.test(weekdays),
  };
}

/** In whole seconds, and at least one. */
function intervalMsOf(text: string): number {
  let totalMs = 0;
  for (const [, amount, unit = ""] of text.matchAll(/([\d.]+)([^\d.]+)/g))
    totalMs += Number(amount) * (getOwn(UNIT_MS, unit) ?? 0);
  return text.includes("-") ? 1000 : Math.max(Math.floor(totalMs / 1000), 1) * 1000;
}

function valuesOf(word: string, { title, min, max, names }: CronField): Set<number> {
  const numberOf = (text: string) => {
    const index = names?.split(" ").indexOf(text.toLowerCase()) ?? -1;
    return index >= 0 ? min + index : /^\+?\d+$/.test(text) ? Number(text) : NaN;
  };
  const values = new Set<number>();
  for (const range of new Set(word.split(",").filter(Boolean))) {
    const match = RANGE.exec(range);
    // `5/10` runs from 5 to the end.
    const { step, first, last = step ? undefined : first } = match?.groups ?? {};
    const [from, to] = [first ? numberOf(first) : min, last ? numberOf(last) : max];
    if (!match || !(min <= from && from <= to && to <= max))
      throw new ScheduleError(
        `the ${title} "${range.slice(0, 40)}" must be *, or a number or a rising range within ${min}-${max}, with an optional /step`,
      );
    for (let value = from; value <= to; value += Number(step ?? 1)) values.add(value);
  }
  return values;
}
