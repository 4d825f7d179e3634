import type { History } from "./history";
import * as linearizable from "./linearizable";
import * as watches from "./watches";
import * as workloads from "./workloads";
import * as writes from "./writes";

export const CHECKS = { ...writes, ...linearizable, ...watches, ...workloads };

const SHOWN_MAX = 5;

/** By the name of each check that fails, its first few violations. */
export function violationsIn(history: History): Record<string, string[]> {
  const results = Object.entries(CHECKS).map(
    ([name, check]) => [name, check(history).slice(0, SHOWN_MAX)] as const,
  );
  return Object.fromEntries(results.filter(([, found]) => found.length > 0));
}
