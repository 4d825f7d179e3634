import type { ClientConfig } from "@reddwarf/client";

export const EVENT_TTL_MS = 3_600_000;

export interface ControllerOptions {
  readonly config: ClientConfig;
  /** How long a node may be silent. */
  readonly nodeMonitorGraceMs: number;
  /** How long an Event is kept after its last write. */
  readonly eventTtlMs?: number;
}
