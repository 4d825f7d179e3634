// Maps from the name of a resource, such as cpu or example.com/gpu, to a quantity.
import { checkQualifiedName, Quantity, type SyntaxCheck } from "@reddwarf/core";
import type { Field } from "./field";
import { validateNotNegative } from "./rules";

const COUNTED = [
  "pods",
  "resourcequotas",
  "services",
  "replicationcontrollers",
  "secrets",
  "configmaps",
  "persistentvolumeclaims",
  "services.nodeports",
  "services.loadbalancers",
];
const COMPUTE = /^((requests\.|limits\.)?(cpu|memory|ephemeral-storage)$|(requests\.)?hugepages-)/;

/** A resource that Kubernetes itself doesn't define. */
export function isExtendedResource(name: string): boolean {
  if (!name.includes("/") || name.includes("kubernetes.io/") || name.startsWith("requests.")) return false;
  return !checkQualifiedName(`requests.${name}`);
}

export function isStandardQuotaResource(name: string): boolean {
  return COMPUTE.test(name) || COUNTED.includes(name) || name === "requests.storage";
}

export const checkResourceName: SyntaxCheck = (name) => {
  const isKnown = name.includes("/") || name === "storage" || isStandardQuotaResource(name);
  return checkQualifiedName(name) ?? (isKnown ? undefined : "must be a standard resource, or have a domain");
};

export function validateAmount(name: string, amount: string, field: Field): void {
  validateNotNegative(amount, field);
  const isCounted = COUNTED.includes(name) || isExtendedResource(name);
  if (isCounted && !Quantity.parse(amount).isWhole) field.invalid(amount, "must be an integer");
}

export const checkContainerResourceName: SyntaxCheck = (name) => {
  const isKnown = name.includes("/")
    ? name.includes("kubernetes.io/") || isExtendedResource(name)
    : ["cpu", "memory", "ephemeral-storage"].includes(name) || name.startsWith("hugepages-");
  return checkQualifiedName(name) ?? (isKnown ? undefined : "must be a resource that a container can have");
};
