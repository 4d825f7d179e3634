// Maps from the name of a resource, such as cpu or example.com/gpu, to a quantity.
import { checkQualifiedName, Quantity } from "@reddwarf/core";
import type { Field } from "./field";
import { validateNotNegative } from "./rules";

export type Quantities = Record<string, string>;

const COUNTED = new Set([
  "pods",
  "resourcequotas",
  "services",
  "replicationcontrollers",
  "secrets",
  "configmaps",
  "persistentvolumeclaims",
  "services.nodeports",
  "services.loadbalancers",
]);

/** Kubernetes keeps nothing finer than a thousandth in such a map. */
export function roundUpToMillis(list: Quantities | undefined): void {
  for (const [name, text] of Object.entries(list ?? {})) {
    const { millis, format } = Quantity.parse(text);
    if (list) list[name] = Quantity.ofMillis(millis, format).toString();
  }
}

/** A resource that Kubernetes itself doesn't define. */
export function isExtendedResource(name: string): boolean {
  if (!name.includes("/") || name.includes("kubernetes.io/") || name.startsWith("requests.")) return false;
  return !checkQualifiedName(`requests.${name}`);
}

export function isCountedResource(name: string): boolean {
  return COUNTED.has(name) || isExtendedResource(name);
}

export function validateAmount(name: string, amount: string, field: Field): void {
  validateNotNegative(amount, field);
  if (isCountedResource(name) && !Quantity.parse(amount).isWhole) field.invalid(amount, "must be an integer");
}
