import type { ClientConfig } from "@reddwarf/client";
import type { Ipv4Range } from "@reddwarf/core";

export const EVENT_TTL_MS = 3_600_000;

export interface ControllerOptions {
  readonly config: ClientConfig;
  /** How long a node may be silent. */
  readonly nodeMonitorGraceMs: number;
  /** Each node gets a part of it. */
  readonly podCidr: Ipv4Range;
  /** How long an Event is kept after its last write. */
  readonly eventTtlMs?: number;
}
