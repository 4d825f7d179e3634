import { allContainers, containerTotals, type PodSpec, Quantity, setOwn } from "@reddwarf/core";

type Amounts = Record<string, string>;

/** Only such a canonical quantity can be finer than a thousandth. */
const FINE = /[nu]$|e-/;

export const isHugePages = (name: string): boolean => name.startsWith("hugepages-");

/** The resources that `spec.resources` can set for the pod as a whole. */
export const isPodLevel = (name: string): boolean => name === "cpu" || name === "memory" || isHugePages(name);

export function roundToMillis(amounts: Amounts | undefined): void {
  for (const name in amounts) {
    const text = amounts[name] ?? "";
    if (!FINE.test(text)) continue;
    const { millis, format } = Quantity.parse(text);
    setOwn(amounts, name, String(Quantity.ofMillis(millis, format)));
  }
}

export function roundResources(spec: PodSpec): void {
  roundToMillis(spec.overhead);
  for (const { resources } of [spec, ...allContainers(spec)]) {
    roundToMillis(resources?.limits);
    roundToMillis(resources?.requests);
  }
}

/** A limit without a request is the request too. Templates keep the two apart. */
export function defaultPodRequests(spec: PodSpec): void {
  for (const { resources } of allContainers(spec)) {
    if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests };
  }
  const { resources } = spec;
  if (!resources?.limits && !resources?.requests) return;
  for (const [name, total] of containerTotals(spec, "limits")) {
    if (isHugePages(name) && !resources.requests?.[name]) (resources.limits ??= {})[name] ??= String(total);
  }
  if (!resources.limits) return;
  for (const [name, total] of containerTotals(spec, "requests")) {
    if (name === "cpu" || name === "memory") (resources.requests ??= {})[name] ??= String(total);
  }
  for (const [name, limit] of Object.entries(resources.limits)) {
    if (isPodLevel(name)) (resources.requests ??= {})[name] ??= limit;
  }
}
