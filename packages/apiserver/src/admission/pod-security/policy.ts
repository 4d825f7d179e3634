import type { Labels, PodTemplateSpec } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { BASELINE } from "./baseline";
import { RESTRICTED } from "./restricted";

/** From the most lenient to the strictest. */
const LEVELS = ["privileged", "baseline", "restricted"] as const;
const VERSION = /^(latest|v1\.(0|[1-9]\d*))$/;
const FAULTS_SHOWN_MAX = 5;

export const MODE_LABELS = {
  enforce: ["pod-security.kubernetes.io/enforce", "pod-security.kubernetes.io/enforce-version"],
  audit: ["pod-security.kubernetes.io/audit", "pod-security.kubernetes.io/audit-version"],
  warn: ["pod-security.kubernetes.io/warn", "pod-security.kubernetes.io/warn-version"],
} as const;

export interface Policy {
  readonly level: (typeof LEVELS)[number];
  readonly version: string;
}

export interface Violation {
  readonly reason: string;
  readonly faults: readonly string[];
}

export function validatePolicyLabels(labels: Labels | undefined, field: Field): void {
  for (const [levelKey, versionKey] of Object.values(MODE_LABELS)) {
    const { [levelKey]: level = "privileged", [versionKey]: version = "latest" } = labels ?? {};
    if (!LEVELS.some((known) => known === level))
      field.key(levelKey).invalid(level, `must be one of ${LEVELS.join(", ")}`);
    if (!VERSION.test(version))
      field.key(versionKey).invalid(version, 'must be "latest" or a version such as "v1.34"');
  }
}

/** Undefined where all is allowed. A label that can't be read gives the strictest policy. */
export function policyOf(labels: Labels | undefined, mode: keyof typeof MODE_LABELS): Policy | undefined {
  const [levelKey, versionKey] = MODE_LABELS[mode];
  const level = labels?.[levelKey];
  if (level === undefined || level === "privileged") return undefined;
  const version = labels?.[versionKey] ?? "";
  return {
    level: level === "baseline" ? level : "restricted",
    version: VERSION.test(version) ? version : "latest",
  };
}

/** A namespace that names no level to warn at warns at the one that it enforces. */
export function warningPolicyOf(labels: Labels | undefined): Policy | undefined {
  const [levelKey, versionKey] = MODE_LABELS.warn;
  if (labels?.[levelKey] !== undefined) return policyOf(labels, "warn");
  const enforced = policyOf(labels, "enforce");
  return enforced && { ...enforced, version: labels?.[versionKey] ?? enforced.version };
}

/** Whether whatever passes `old` is sure to pass `policy`. */
export function isNoStricter(policy: Policy, old: Policy | undefined): boolean {
  return policy.version === old?.version && LEVELS.indexOf(policy.level) <= LEVELS.indexOf(old.level);
}

export const nameOf = ({ level, version }: Policy): string => `"${level}:${version}"`;

export function violationsOf(pod: PodTemplateSpec, { level, version }: Policy): Violation[] {
  const minor = version === "latest" ? Infinity : Number(version.slice("v1.".length));
  const inForce = ({ since = 0 }) => since <= minor;
  const stricter = level === "restricted" ? RESTRICTED.filter(inForce) : [];
  const basic = BASELINE.filter(
    (check) => inForce(check) && !stricter.some(({ replaces }) => replaces === check.reason),
  );
  return [...basic, ...stricter]
    .map((check) => ({ reason: check.reason, faults: check.faults(pod, minor) }))
    .filter(({ faults }) => faults.length > 0);
}

/** `PodSecurity "baseline:latest": privileged (container "a" is privileged)`, or nothing if the pod passes. */
export function describeViolations(pod: PodTemplateSpec, policy: Policy | undefined): string | undefined {
  if (!policy) return undefined;
  const parts = violationsOf(pod, policy).map(({ reason, faults }) => {
    const more = faults.length > FAULTS_SHOWN_MAX ? `; and ${faults.length - FAULTS_SHOWN_MAX} more` : "";
    return `${reason} (${faults.slice(0, FAULTS_SHOWN_MAX).join("; ")}${more})`;
  });
  return parts.length > 0 ? `PodSecurity ${nameOf(policy)}: ${parts.join(", ")}` : undefined;
}
