import {
  checkQualifiedName,
  getOwn,
  type LimitRange,
  type LimitRangeItem,
  LimitRanges,
  Quantity,
  type SyntaxCheck,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkContainerResourceName, checkResourceName } from "../../validation/resource-lists";
import { eachItem, repeatFinder } from "../../validation/rules";
import { createdAtColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { isHugePages, roundToMillis } from "../pod/resource-defaults";

const TYPES = ["Pod", "Container", "PersistentVolumeClaim"];
const BOUNDS = ["max", "min", "default", "defaultRequest", "maxLimitRequestRatio"] as const;
type Bound = (typeof BOUNDS)[number];

/** In each row the first may not exceed the second, and the third is blamed if it does. */
const ORDER: readonly (readonly [Bound, Bound, Bound])[] = [
  ["min", "max", "min"],
  ["min", "defaultRequest", "defaultRequest"],
  ["defaultRequest", "max", "defaultRequest"],
  ["defaultRequest", "default", "defaultRequest"],
  ["min", "default", "default"],
  ["default", "max", "default"],
];

export const limitRangeKind: Kind<LimitRange> = {
  resource: LimitRanges,
  shortNames: ["limits"],
  createsOnUpdate: true,

  setDefaults({ spec }) {
    (spec.limits as LimitRangeItem[] | null)?.forEach(setItemDefaults);
  },
  validate({ spec }, root) {
    const isRepeat = repeatFinder();
    eachItem(spec.limits, root.at("spec").at("limits"), (item, field) => {
      field.at("type").check(item.type, checkType);
      if (isRepeat(item.type)) field.at("type").duplicate(item.type);
      validateItem(item, field);
    });
  },
  columns: [nameColumn, createdAtColumn],
};

function setItemDefaults(item: LimitRangeItem): void {
  for (const bound of BOUNDS) roundToMillis(item[bound]);
  if (item.type !== "Container") return;
  if (item.max) item.default = { ...item.max, ...item.default };
  if (item.default ?? item.min)
    item.defaultRequest = { ...item.min, ...item.default, ...item.defaultRequest };
}

const checkType: SyntaxCheck = (type) =>
  checkQualifiedName(type) ??
  (type.includes("/") || TYPES.includes(type) ? undefined : `must be ${TYPES.join(", ")}, or have a domain`);

function validateItem(item: LimitRangeItem, field: Field): void {
  if (item.type === "PersistentVolumeClaim" && !item.min?.storage && !item.max?.storage) {
    field.at("limits").required("a minimum or a maximum for storage");
  }
  const check =
    item.type === "Pod" || item.type === "Container" ? checkContainerResourceName : checkResourceName;
  const kept: Partial<LimitRangeItem> = {};
  for (const bound of BOUNDS) {
    if (!item[bound]) continue;
    if (item.type === "Pod" && bound.startsWith("default")) {
      field.at(bound).forbidden("may not be set when `type` is 'Pod'");
      continue;
    }
    kept[bound] = item[bound];
    for (const name in item[bound]) field.at(bound).key(name).check(name, check);
  }
  for (const name of new Set(BOUNDS.flatMap((bound) => Object.keys(kept[bound] ?? {}))))
    validateBounds(kept, name, field);
}

function validateBounds(item: Partial<LimitRangeItem>, name: string, field: Field): void {
  const amountOf = (bound: Bound) => {
    const text = getOwn(item[bound], name);
    return text === undefined ? undefined : Quantity.parse(text);
  };
  const refuse = (bound: Bound, why: string) => field.at(bound).key(name).invalid(amountOf(bound), why);
  for (const [lower, upper, blamed] of ORDER) {
    const [low, high] = [amountOf(lower), amountOf(upper)];
    if (low && high && low.compare(high) > 0)
      refuse(blamed, `${lower} ${String(low)} is greater than ${upper} ${String(high)}`);
  }
  const [max, min, limit, request, ratio] = BOUNDS.map(amountOf);
  if (ratio && ratio.millis < 1000n) refuse("maxLimitRequestRatio", "must be at least 1");
  if (ratio && min?.sign && max && ratio.millis > (max.millis * 1000n) / min.millis) {
    refuse("maxLimitRequestRatio", "is greater than max divided by min");
  }
  const canOvercommit = (!name.includes("/") || name.includes("kubernetes.io/")) && !isHugePages(name);
  if (!canOvercommit && limit && request && limit.compare(request) !== 0) {
    refuse("defaultRequest", "must equal the default limit, since this resource cannot be overcommitted");
  }
}
