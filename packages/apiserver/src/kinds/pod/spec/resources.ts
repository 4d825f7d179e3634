import {
  containerTotals,
  checkQualifiedName,
  type Container,
  getOwn,
  type PodSpec,
  Quantity,
  type ResourceClaim,
  type ResourceRequirements,
  checkDnsLabel,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { checkResourceName, validateAmount } from "../../../validation/resource-lists";
import { eachItem, repeatFinder, requireOneOf, validateText } from "../../../validation/rules";
import { isHugePages, isPodLevel } from "../resource-defaults";
import type { Scope } from "./scope";

const STANDARD = ["cpu", "memory", "ephemeral-storage"];

/** Devices and the like, which someone other than Kubernetes has named. */
const isExtended = (name: string) => name.includes("/") && !name.includes("kubernetes.io/");

const exceeds = (amount: string, bound: string) =>
  amount !== bound && Quantity.parse(amount).compare(Quantity.parse(bound)) > 0;

type NameRule = (name: string, field: Field) => void;

export function validateResources(
  resources: ResourceRequirements | undefined,
  field: Field,
  validateName: NameRule = validateContainerResourceName,
): void {
  const { limits, requests } = resources ?? {};
  if (!limits && !requests) return;
  validateAmounts(limits, validateName, field.at("limits"));
  validateAmounts(requests, validateName, field.at("requests"));
  for (const [name, request] of Object.entries(requests ?? {})) {
    const limit = getOwn(limits, name);
    const canOvercommit = !isExtended(name) && !isHugePages(name);
    if (limit === undefined) {
      if (!canOvercommit) field.at("limits").required(`${name} cannot be overcommitted, so it needs a limit`);
    } else if (exceeds(request, limit) || (!canOvercommit && exceeds(limit, request))) {
      const relation = canOvercommit ? "less than or equal to" : "equal to";
      field.at("requests").invalid(request, `must be ${relation} ${name} limit of ${limit}`);
    }
  }
  const names = Object.keys({ ...limits, ...requests });
  if (names.some(isHugePages) && !names.includes("cpu") && !names.includes("memory")) {
    field.forbidden("huge pages need cpu or memory beside them");
  }
}

function validateAmounts(
  amounts: Record<string, string> | undefined,
  validateName: NameRule,
  field: Field,
): void {
  for (const [name, amount] of Object.entries(amounts ?? {})) {
    const at = field.key(name);
    validateName(name, at);
    validateAmount(name, amount, at);
    if (isHugePages(name) && !isWholePages(name, amount))
      at.invalid(amount, `must be a whole number of ${name}`);
  }
}

function isWholePages(name: string, amount: string): boolean {
  const size = /^hugepages-([1-9]\d{0,17}(?:[KMGTPE]i|[kMGTPE])?)$/.exec(name)?.[1];
  return size !== undefined && Quantity.parse(amount).units % Quantity.parse(size).units === 0n;
}

function validateContainerResourceName(name: string, field: Field): void {
  if (STANDARD.includes(name)) return;
  field.check(name, checkQualifiedName);
  if (!name.includes("/") && !isHugePages(name)) {
    field.invalid(name, `must be ${STANDARD.join(", ")} or hugepages-<size>, or have a domain`);
  } else if (isExtended(name) && (name.startsWith("requests.") || checkQualifiedName(`requests.${name}`))) {
    field.invalid(name, "must stay a valid name when a quota puts 'requests.' before it");
  }
}

function validatePodResourceName(name: string, field: Field): void {
  if (checkResourceName(name)) field.check(name, checkResourceName);
  else if (!isPodLevel(name)) field.notSupported(name, ["cpu", "hugepages-", "memory"]);
}

export function validateClaimsUsed(
  claims: readonly ResourceClaim[] | undefined,
  { claimNames }: Scope,
  field: Field,
): void {
  if (!claims) return;
  const isRepeat = repeatFinder();
  const usedWhole = new Set<string>();
  const used = new Set<string>();
  eachItem(claims, field, ({ name, request }, at) => {
    if (!name) {
      at.required();
      return;
    }
    const overlaps = request ? usedWhole.has(name) || isRepeat(`${name}/${request}`) : used.has(name);
    if (overlaps) at.duplicate(name);
    used.add(name);
    if (!request) usedWhole.add(name);
    validateText(request, at.at("request"), checkDnsLabel);
    if (!claimNames.has(name)) at.notFound(name);
  });
}

export function validateOverhead(overhead: Record<string, string> | undefined, field: Field): void {
  validateResources({ limits: overhead }, field);
}

/** What `spec.resources` gives to the pod as a whole must cover its containers. */
export function validatePodResources(spec: PodSpec, field: Field): void {
  if (!spec.resources) return;
  if (spec.os?.name === "windows") {
    field.forbidden("cannot be set for a Windows pod");
    return;
  }
  const { requests, limits, claims } = spec.resources;
  if (claims) field.at("claims").forbidden("only containers can use claims");
  validateResources(spec.resources, field, validatePodResourceName);
  for (const [side, amounts] of [
    ["requests", requests],
    ["limits", limits],
  ] as const) {
    for (const [name, total] of containerTotals(spec, side)) {
      const amount = getOwn(amounts, name);
      if (!amount || (side === "limits" && !isHugePages(name)) || total.compare(Quantity.parse(amount)) <= 0)
        continue;
      field
        .at(side)
        .key(name)
        .invalid(amount, `must be at least the containers' total of ${String(total)}`);
    }
  }
  eachItem(spec.containers, field.at("containers"), ({ resources }, at) => {
    for (const [name, limit] of Object.entries(resources?.limits ?? {})) {
      const podLimit = getOwn(limits, name);
      if (podLimit && exceeds(limit, podLimit))
        at.key(name).at("limits").invalid(limit, `must not exceed the pod's limit of ${podLimit}`);
    }
  });
}

export function validateResizePolicy({ resizePolicy }: Container, { spec }: Scope, field: Field): void {
  if (!resizePolicy) return;
  const isRepeat = repeatFinder();
  eachItem(resizePolicy, field, ({ resourceName, restartPolicy }, at) => {
    if (isRepeat(resourceName)) at.duplicate(resourceName);
    requireOneOf(resourceName, ["cpu", "memory"], field);
    requireOneOf(restartPolicy, ["NotRequired", "RestartContainer"], field);
    if (spec.restartPolicy === "Never" && restartPolicy !== "NotRequired")
      field.invalid(restartPolicy, "must be NotRequired in a pod that never restarts");
  });
}
