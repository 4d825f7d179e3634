import { type Budget, fail } from "../budget";
import { define, type Traits } from "../overload";
import { type Counted, duration, SECOND, timestamp } from "../values";

const MILLISECOND = 1_000_000n;
const HOUR = 3600n * SECOND;
const UNITS: Record<string, bigint> = {
  ns: 1n,
  us: 1000n,
  µs: 1000n,
  μs: 1000n,
  ms: MILLISECOND,
  s: SECOND,
  m: 60n * SECOND,
  h: HOUR,
};
const SCHEMA_UNITS: Record<string, bigint> = { ...UNITS, d: 24n * HOUR, w: 7n * 24n * HOUR };
const DURATION_PART = /(\d*)(?:\.(\d*))?([a-zµμ]{1,2})/gy;
const TIMESTAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,30}))?(Z|[+-]\d\d:\d\d)$/;

const UNIT_WORDS = {
  nano: "ns",
  micro: "us",
  milli: "ms",
  sec: "s",
  min: "m",
  hour: "h",
  hr: "h",
  day: "d",
  week: "w",
  wk: "w",
};

function abbreviated(text: string): string {
  const unitOf = (word: string) =>
    Object.entries(UNIT_WORDS).find(([start]) => word.startsWith(start))?.[1] ?? word;
  return text.toLowerCase().replace(/ *([a-zµμ]+) */g, (_all, word: string) => unitOf(word));
}

/** Such as `1h30m` or `-0.5s`. A schema's durations may also have days, weeks and words, as `2 days` has. */
export function parseDuration(text: string, isOfSchema = false): Counted | undefined {
  if (text.length > 128) return undefined;
  const unsigned = (isOfSchema ? abbreviated(text) : text).replace(/^[+-]/, "");
  if (unsigned === "0") return duration(0n);
  if (!unsigned) return undefined;
  let nanos = 0n;
  let length = 0;
  for (const [part, whole = "", fraction = "", name = ""] of unsigned.matchAll(DURATION_PART)) {
    const unit = (isOfSchema ? SCHEMA_UNITS : UNITS)[name];
    if (!unit || whole + fraction === "") return undefined;
    nanos += (BigInt(whole + fraction) * unit) / 10n ** BigInt(fraction.length);
    length += part.length;
  }
  return length === unsigned.length ? duration(text.startsWith("-") ? -nanos : nanos) : undefined;
}

export function parseTimestamp(text: string): Counted | undefined {
  const [, local = "", fraction = "", zone = ""] = TIMESTAMP.exec(text) ?? [];
  const ms = Date.parse(local + zone);
  // JavaScript reads 30 February as a day in March.
  if (Number.isNaN(ms) || !new Date(`${local}Z`).toISOString().startsWith(local)) return undefined;
  return timestamp(BigInt(ms) * MILLISECOND + BigInt(fraction.padEnd(9, "0").slice(0, 9)));
}

const fractionOf = (nanos: bigint) => `.${String(nanos).padStart(9, "0")}`.replace(/\.?0*$/, "");
const withinSecond = (nanos: bigint) => ((nanos % SECOND) + SECOND) % SECOND;
const secondsOf = (nanos: bigint) => (nanos - withinSecond(nanos)) / SECOND;

export function formatDuration({ value }: Counted): string {
  const size = value < 0 ? -value : value;
  return `${value < 0 ? "-" : ""}${size / SECOND}${fractionOf(size % SECOND)}s`;
}

export function formatTimestamp({ value }: Counted): string {
  return `${new Date(Number(secondsOf(value)) * 1000).toISOString().slice(0, 19)}${fractionOf(withinSecond(value))}Z`;
}

const NAMED_ZONE_COST = 500;

/** A date whose UTC fields are what a clock in that zone shows. */
function clockIn(nanos: bigint, zone: string, budget: Budget): Date {
  const ms = Number(secondsOf(nanos)) * 1000 + Number(withinSecond(nanos) / MILLISECOND);
  const isNamed = zone !== "UTC" && !zone.includes(":");
  if (isNamed) budget.charge(NAMED_ZONE_COST);
  const [, sign, hours = 0, minutes = 0] =
    /(-?)(\d\d?):(\d\d)/.exec(isNamed ? offsetOf(zone, ms) : zone) ?? [];
  return new Date(ms + (sign ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000);
}

function offsetOf(timeZone: string, ms: number): string {
  try {
    return new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(ms);
  } catch {
    return fail(`unknown time zone ${timeZone}`);
  }
}

const CLOCK_FIELDS: Record<string, (date: Date) => number> = {
  FullYear: (date) => date.getUTCFullYear(),
  Month: (date) => date.getUTCMonth(),
  Date: (date) => date.getUTCDate(),
  DayOfMonth: (date) => date.getUTCDate() - 1,
  DayOfWeek: (date) => date.getUTCDay(),
  DayOfYear: (date) => (date.getTime() - new Date(date).setUTCMonth(0, 1)) / 86_400_000,
  Hours: (date) => date.getUTCHours(),
  Minutes: (date) => date.getUTCMinutes(),
  Seconds: (date) => date.getUTCSeconds(),
  Milliseconds: (date) => date.getUTCMilliseconds(),
};

function parser(type: string, parse: (text: string) => Counted | undefined) {
  const run = (text: string) => parse(text) ?? fail(`type conversion error from 'string' to '${type}'`);
  const checkLiterals: Traits["checkLiterals"] = ([text]) => {
    if (typeof text === "string" && !parse(text)) fail(`invalid ${type} argument`);
  };
  return define(`${type}(string): ${type}`, ([text]: [string]) => run(text), { checkLiterals });
}

const sum = ([left, right]: [Counted, Counted]) => left.value + right.value;
const difference = ([left, right]: [Counted, Counted]) => left.value - right.value;

export const time = [
  parser("duration", parseDuration),
  parser("timestamp", parseTimestamp),
  define("timestamp(int): timestamp", ([seconds]: [bigint]) => timestamp(seconds * SECOND)),
  define("int(timestamp): int", ([{ value }]: [Counted]) => secondsOf(value)),
  define("int(duration): int", ([{ value }]: [Counted]) => value),
  define("string(timestamp): string", ([time]: [Counted]) => formatTimestamp(time)),
  define("string(duration): string", ([span]: [Counted]) => formatDuration(span)),
  define("_+_(duration, duration): duration", (args) => duration(sum(args))),
  define("_+_(timestamp, duration): timestamp", (args) => timestamp(sum(args))),
  define("_+_(duration, timestamp): timestamp", (args) => timestamp(sum(args))),
  define("_-_(duration, duration): duration", (args) => duration(difference(args))),
  define("_-_(timestamp, timestamp): duration", (args) => duration(difference(args))),
  define("_-_(timestamp, duration): timestamp", (args) => timestamp(difference(args))),
  ...Object.entries(CLOCK_FIELDS).map(([name, read]) =>
    define(`timestamp.get${name}(string?): int`, ([{ value }, zone = "UTC"]: [Counted, string?], budget) =>
      BigInt(read(clockIn(value, zone, budget))),
    ),
  ),
  ...Object.entries({ Hours: HOUR, Minutes: 60n * SECOND, Seconds: SECOND, Milliseconds: MILLISECOND }).map(
    ([name, unit]) => define(`duration.get${name}(): int`, ([{ value }]: [Counted]) => value / unit),
  ),
];
