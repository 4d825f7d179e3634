import { parseDurationMs } from "@reddwarf/core";

const DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;
const TIME_OF_DAY = /^(\d\d?):(\d\d)(?::(\d\d))?$/;

/** Gives RFC 3339. A time without a zone is local, and one without a date is the last such that has passed. */
export function parseTime(text: string, nowMs = Date.now()): string | undefined {
  const agoMs = parseDurationMs(text);
  const date =
    agoMs === undefined
      ? (fromDate(text) ?? fromTimeOfDay(text, nowMs))
      : new Date(Math.max(nowMs - agoMs, 0));
  return date && !Number.isNaN(date.getTime()) ? date.toISOString() : undefined;
}

function fromDate(text: string): Date | undefined {
  const [, day, time = "00:00", zone = ""] = DATE_AND_TIME.exec(text) ?? [];
  // JavaScript would take the 31st of February for a day in March.
  const isDay = day && !Number.isNaN(Date.parse(day)) && new Date(day).toISOString().startsWith(day);
  return isDay ? new Date(`${day}T${time}${zone}`) : undefined;
}

function fromTimeOfDay(text: string, nowMs: number): Date | undefined {
  const [, hours, minutes, seconds = "0"] = TIME_OF_DAY.exec(text) ?? [];
  if (!hours || Number(hours) > 23 || Number(minutes) > 59 || Number(seconds) > 59) return undefined;
  const date = new Date(nowMs);
  date.setHours(Number(hours), Number(minutes), Number(seconds), 0);
  if (date.getTime() > nowMs) date.setDate(date.getDate() - 1);
  return date;
}

/** Local, in a form that `parseTime` reads. */
export function printTime(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 19)
    .replace("T", " ");
}

/** Rounded up, so that it is itself a time that history has. */
export function printStart(keptSince: string): string {
  return printTime(new Date(Date.parse(keptSince) + 999).toISOString());
}
