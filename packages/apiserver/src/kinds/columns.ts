// The columns that most tables have, and kubectl's ways of printing values.
import { type ApiObject, formatLabelSelector, type LabelSelector } from "@reddwarf/core";
import type { Column } from "./kind";

export const NONE = "<none>";

export const nameColumn: Column<ApiObject> = {
  name: "Name",
  format: "name",
  description: "The object's name.",
  cell: ({ metadata }) => metadata.name,
};

export const ageColumn: Column<ApiObject> = {
  name: "Age",
  description: "The time since the object was created.",
  cell: ({ metadata }, nowMs) => ageOf(metadata.creationTimestamp, nowMs),
};

export function ageOf(time: string | null | undefined, nowMs: number): string {
  return time ? formatAge(nowMs - Date.parse(time)) : "<unknown>";
}

const UNIT_SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 };
type Unit = keyof typeof UNIT_SECONDS;

/** The longer the time, the coarser its units. */
const AGE_FORMS: readonly (readonly [belowSeconds: number, major: Unit, minor?: Unit])[] = [
  [2 * UNIT_SECONDS.m, "s"],
  [10 * UNIT_SECONDS.m, "m", "s"],
  [3 * UNIT_SECONDS.h, "m"],
  [8 * UNIT_SECONDS.h, "h", "m"],
  [2 * UNIT_SECONDS.d, "h"],
  [8 * UNIT_SECONDS.d, "d", "h"],
  [2 * UNIT_SECONDS.y, "d"],
  [8 * UNIT_SECONDS.y, "y", "d"],
];

/** `95s`, `4m10s`, `5h`, `3d2h`. */
export function formatAge(elapsedMs: number): string {
  // Clocks may differ a little.
  if (elapsedMs <= -2000) return "<invalid>";
  const seconds = Math.max(0, Math.floor(elapsedMs / 1000));
  const [, major = "y", minor] = AGE_FORMS.find(([below]) => seconds < below) ?? [];
  const rest = minor ? Math.floor((seconds % UNIT_SECONDS[major]) / UNIT_SECONDS[minor]) : 0;
  return `${Math.floor(seconds / UNIT_SECONDS[major])}${major}${rest ? `${rest}${minor}` : ""}`;
}

/** For a map of labels, pass `{ matchLabels }`. */
export function selectorCell(selector: LabelSelector | null | undefined): string {
  return formatSelector(selector ?? {}) || NONE;
}

/** Unlike core's shortest form, this keeps a set of one value a set, as Kubernetes prints it. */
export function formatSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const terms = [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, text: `${key}=${value}` })),
    ...matchExpressions.map(({ key, operator, values }) => ({
      key,
      text: values
        ? `${key} ${operator.toLowerCase()} (${values.toSorted().join()})`
        : formatLabelSelector([{ key, operator }]),
    })),
  ];
  return terms
    .sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
    .map(({ text }) => text)
    .join();
}

/** For the few kinds whose table has this in place of an age. */
export const createdAtColumn: Column<ApiObject> = {
  name: "Created At",
  type: "date",
  description: "When the object was created.",
  cell: ({ metadata }) => metadata.creationTimestamp,
};

/** `a,b,c + 2 more...` */
export function shortList(items: readonly string[], count = items.length): string {
  const more = count - 3;
  return items.slice(0, 3).join() + (more > 0 ? ` + ${more} more...` : "");
}
