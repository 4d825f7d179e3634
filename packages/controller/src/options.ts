import type { ClientConfig } from "@reddwarf/client";
import type { Ipv4Range } from "@reddwarf/core";
import type { Candidacy } from "@reddwarf/daemon";

export const EVENT_TTL_MS = 3_600_000;
export const FINISHED_PODS_MAX = 12_500;

export interface ControllerOptions {
  readonly config: ClientConfig;
  /** Without it there is no election. */
  readonly candidacy?: Candidacy;
  /** How long a node may be silent. */
  readonly nodeMonitorGraceMs: number;
  /** Each node gets a part of it. */
  readonly podCidr: Ipv4Range;
  /** With `none`, LoadBalancer Services are left to another implementation. */
  readonly loadBalancer?: "nodes" | "none";
  /** How long an Event is kept after its last write. */
  readonly eventTtlMs?: number;
  /** How many finished pods the cluster keeps. 0 keeps all. */
  readonly finishedPodsMax?: number;
  /** The brand of a pod that names none, as the scheduler has it. */
  readonly defaultBrand?: string;
}
