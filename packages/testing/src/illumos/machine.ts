import type { Call } from "./call";
import type { GlobalZone } from "./global-zone";
import { Network } from "./network/network";
import { Pool } from "./zfs/pool";
import type { Zone } from "./zones/zone";

/** All that the commands know and change. */
export class Machine {
  readonly zones = new Map<string, Zone>();
  readonly pool: Pool;
  readonly network: Network;
  /** Mounts other than datasets', by mount point: the source of a loopback mount, else its type. */
  readonly mounts = new Map<string, string>();
  lastZoneId = 0;
  private readonly queues = new Map<string, Promise<unknown>>();

  constructor(readonly global: GlobalZone) {
    this.pool = new Pool(global, this.mounts);
    this.network = new Network(global);
  }

  /** One piece of work at a time for each key. */
  exclusively<T>(key: string, work: () => T | Promise<T>): Promise<T> {
    const result = (this.queues.get(key) ?? Promise.resolve()).then(work);
    this.queues.set(
      key,
      result.catch(() => undefined),
    );
    return result;
  }
}

/** Its result is the exit code, 0 if there is none. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type
export type Command = (machine: Machine, call: Call) => number | void | Promise<number | void>;
