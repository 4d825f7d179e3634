import type { PodSpec, Volume } from "@reddwarf/core";

/** What the parts of a pod spec can refer to. */
export interface Scope {
  readonly spec: PodSpec;
  /** The valid ones, by name. */
  readonly volumes: ReadonlyMap<string, Volume>;
  readonly claimNames: ReadonlySet<string>;
}
