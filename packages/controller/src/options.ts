import type { ClientConfig } from "@reddwarf/client";

export interface ControllerOptions {
  readonly config: ClientConfig;
  /** How long a node may be silent. */
  readonly nodeMonitorGraceMs: number;
}
