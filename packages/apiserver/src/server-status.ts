// What one API server says of itself, for `reddwarf status`.
import type { Replication } from "./store/redis/replication";

export const STATUS_PATH = "/reddwarf/status";

export interface ServerStatus {
  readonly version: string;
  readonly startedAt: string;
  /** The URLs of the other API servers. */
  readonly peers: readonly string[];
  readonly store: Partial<Replication> & {
    readonly reachable: boolean;
    readonly revision: number;
    readonly objects: number;
  };
  readonly certificates: readonly {
    readonly name: string;
    readonly notAfter: string;
    readonly isDue: boolean;
  }[];
}
