import type { Program } from "../../program";
import type { ZoneConfig } from "./config";

export type ZoneState =
  "configured" | "incomplete" | "installed" | "ready" | "running" | "shutting_down" | "down";

export class Zone {
  state: ZoneState = "configured";
  uuid = "";
  /** From `ready` on. */
  id: number | undefined;
  /** The configuration with which it was booted: later changes don't reach it. */
  live: ZoneConfig | undefined;
  bootedAtMs = 0;
  /** The first process of its namespaces. A virtual machine has none. */
  init: { readonly pid: number; readonly program: Program } | undefined;
  /** Every init so far. What they printed is the console. */
  readonly inits: Program[] = [];

  constructor(
    readonly name: string,
    public config: ZoneConfig,
  ) {}

  get path(): string {
    return this.config.properties.zonepath ?? "";
  }

  get root(): string {
    return `${this.path}/root`;
  }

  get brand(): string {
    return this.config.properties.brand ?? "";
  }
}
