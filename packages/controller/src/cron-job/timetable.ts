import { type Schedule, timestamp } from "@reddwarf/core";

type Calendar = Extract<Schedule, { kind: "calendar" }>;

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
/** The longest wait for any date: from one 29 February to the next, around 2100. */
const DAYS_SEARCHED = 8 * 366;

/** When a schedule fires. No answer costs more for lying further from the last run. */
export interface Timetable {
  /** The first run later than that. Infinity if there is none. */
  after(atMs: number): number;
  /** The last run no later than that. -Infinity if there is none. */
  upTo(atMs: number): number;
}

/** An interval counts from `originMs`. Without a zone it is the host's; an unknown one is a RangeError. */
export function timetableOf(schedule: Schedule, timeZone: string | undefined, originMs: number): Timetable {
  if (schedule.kind === "interval") {
    const { everyMs } = schedule;
    const upTo = (atMs: number) => originMs + Math.max(Math.floor((atMs - originMs) / everyMs), 0) * everyMs;
    return { upTo, after: (atMs) => upTo(atMs) + everyMs };
  }
  const offsetAt = offsetsOf(timeZone);
  return {
    after: (atMs) => search(schedule, offsetAt, atMs + 1, 1),
    upTo: (atMs) => search(schedule, offsetAt, atMs, -1),
  };
}

/**
 * A run is a moment at which the zone's clocks show a time of the schedule. So a time that they skip in spring
 * has none, and one that they repeat in autumn has two.
 */
function search(calendar: Calendar, offsetAt: OffsetAt, fromMs: number, direction: 1 | -1): number {
  const timesMs = [...calendar.hours].flatMap((hour) =>
    [...calendar.minutes].map((minute) => (hour * 60 + minute) * MINUTE_MS),
  );
  const todayMs = Math.floor((fromMs + offsetAt(fromMs)) / DAY_MS) * DAY_MS;
  for (let days = 0; days <= DAYS_SEARCHED && timesMs.length > 0; days++) {
    const dateMs = todayMs + direction * days * DAY_MS;
    if (!hasDate(calendar, new Date(dateMs))) continue;
    const offsets = new Set([offsetAt(dateMs - DAY_MS), offsetAt(dateMs + 2 * DAY_MS)]);
    const run = [...offsets]
      .flatMap((offsetMs) => timesMs.map((timeMs) => ({ atMs: dateMs + timeMs - offsetMs, offsetMs })))
      .filter(({ atMs }) => direction * (atMs - fromMs) >= 0)
      .sort((a, b) => direction * (a.atMs - b.atMs))
      .find(({ atMs, offsetMs }) => offsetAt(atMs) === offsetMs);
    if (run) return run.atMs;
  }
  return direction * Infinity;
}

function hasDate({ months, days, weekdays, isEitherDayEnough }: Calendar, date: Date): boolean {
  const [isDay, isWeekday] = [days.has(date.getUTCDate()), weekdays.has(date.getUTCDay())];
  return months.has(date.getUTCMonth() + 1) && (isEitherDayEnough ? isDay || isWeekday : isDay && isWeekday);
}

/** How far a zone's clocks are ahead of UTC, in milliseconds. */
type OffsetAt = (atMs: number) => number;

/** A format is slow to make, and there are only so many zones. */
const formats = new Map<string | undefined, Intl.DateTimeFormat>();

function offsetsOf(timeZone: string | undefined): OffsetAt {
  const format =
    formats.get(timeZone) ?? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  formats.set(timeZone, format);
  return (atMs) => {
    const [, sign = "+", hours = 0, minutes = 0] = /GMT(.)(\d+):(\d+)/.exec(format.format(atMs)) ?? [];
    return (sign === "+" ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
  };
}

/** RFC 3339 as the zone's clocks show it, so that a run can tell which day it is for. */
export function timestampIn(timeZone: string | undefined, atMs: number): string {
  const offsetMs = offsetsOf(timeZone ?? "UTC")(atMs);
  const offset = `${offsetMs < 0 ? "-" : "+"}${timestamp(Math.abs(offsetMs)).slice(11, 16)}`;
  return offsetMs === 0 ? timestamp(atMs) : timestamp(atMs + offsetMs).replace("Z", offset);
}
