import { rmSync } from "node:fs";
import { join } from "node:path";
import { readRecord, writeRecord } from "../../../host/records";
import type { route } from "../commands";

export interface Made {
  readonly etherstub?: string;
  /** Of ipnat. */
  readonly rules: readonly string[];
  /** The destinations that those rules leave alone. */
  readonly spared: readonly string[];
  readonly routes: readonly route.Route[];
}

/**
 * What this agent has made, or was about to. NAT rules and routes can't carry an owner's name, so one is ours only
 * if it was missing when it was written down here.
 */
export class Ledger {
  private readonly path: string;

  constructor(directory: string) {
    this.path = join(directory, "links.json");
  }

  get exists(): boolean {
    return readRecord(this.path) !== undefined;
  }

  get made(): Made {
    return { rules: [], spared: [], routes: [], ...(readRecord(this.path) as Partial<Made> | undefined) };
  }

  note(change: Partial<Made>): void {
    writeRecord(this.path, { ...this.made, ...change });
  }

  remove(): void {
    rmSync(this.path);
  }
}
