// The contract of every runtime. Both the tests and `reddwarf doctor --self-test` run this list.
import type { Feature } from "../../runtimes/runtime";
import type { Check } from "./check";
import { EXEC_CHECKS } from "./exec";
import { ISOLATION_CHECKS } from "./isolation";
import { LIFECYCLE_CHECKS } from "./lifecycle";
import { LINUX_CHECKS } from "./linux";
import { ZONES_CHECKS } from "./zones";

const CHECKS = [
  ...LIFECYCLE_CHECKS,
  ...EXEC_CHECKS,
  ...ISOLATION_CHECKS,
  ...ZONES_CHECKS,
  ...(process.platform === "linux" ? LINUX_CHECKS : []),
];

export function checksFor(runtime: { readonly name: string; readonly features: Iterable<Feature> }): Check[] {
  const declared = new Set(runtime.features);
  return CHECKS.filter(
    ({ feature, runtimes }) =>
      (!feature || declared.has(feature)) && (runtimes?.includes(runtime.name) ?? true),
  );
}
