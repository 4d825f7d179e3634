import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Writable } from "node:stream";
import type { ExecRequest, ExecSession, Exit, Usage } from "../runtime";
import type { ContainerDriver } from "../supervised/container";
import { openFifoInput } from "../supervised/input";
import { persistently } from "./commands";
import type { ZonesHost } from "./host";
import type { Roots } from "./roots";
import { execIn, inZone } from "./sessions";
import type { SharedDirectory } from "./shared-directory";
import { killStandIn } from "./supervision";
import type { PodZone } from "./zone";

export interface ContainerHome {
  readonly zone: PodZone;
  readonly roots: Roots;
  readonly shared: SharedDirectory;
  readonly host: ZonesHost;
  usageOf(id: string): Promise<Usage | undefined>;
}

export class ZoneContainer implements ContainerDriver {
  readonly lifeline: string;
  private readonly id: string;

  constructor(
    private readonly directory: string,
    private readonly home: ContainerHome,
  ) {
    this.id = basename(directory);
    this.lifeline = join(directory, "lifeline");
  }

  /** By name, since lx and illumos number signals differently. */
  signal(text: string): void {
    const name = /^(?:SIG)?([A-Z0-9]+(?:[+-]\d+)?)$/.exec(text.toUpperCase())?.[1] ?? "TERM";
    persistently(() => this.ask("signal", name)).catch((error: unknown) => {
      this.warn(error, "could not signal a container");
      // A zone that is out of processes lets nobody in. Its halt ends what is left.
      if (name === "KILL") killStandIn(this.directory);
    });
  }

  exec(request: ExecRequest): ExecSession {
    return execIn(this.home.zone.claim.name, this.id, request);
  }

  openInput({ isLast }: { isLast: boolean }): Writable {
    return openFifoInput(this.directory, isLast);
  }

  usage(): Promise<Usage | undefined> {
    return this.home.usageOf(this.id);
  }

  async explain(exit: Exit): Promise<Exit> {
    const message = await persistently(() => this.ask("message"));
    return message ? { ...exit, message } : exit;
  }

  /** What can't be removed now goes with the zone. */
  async cleanUp(wasWatched: boolean): Promise<void> {
    const { roots, shared } = this.home;
    if (wasWatched && existsSync(this.directory)) killStandIn(this.directory);
    try {
      await persistently(async () => {
        await this.ask("finish");
        await roots.remove(this.id);
      });
      shared.removeContainer(this.id);
    } catch (error) {
      this.warn(error, "could not remove a container's root");
    }
  }

  /** A zone that has stopped has nothing left of the container. */
  private async ask(operation: string, ...args: string[]): Promise<string> {
    const { zone, roots } = this.home;
    if (!roots.has(this.id)) return "";
    try {
      return await inZone(zone.claim.name, operation, this.id, ...args);
    } catch (error) {
      if (!zone.isClaimed || (await zone.state()) === "installed") return "";
      throw error;
    }
  }

  private warn(error: unknown, message: string): void {
    this.home.host.logger.warn({ container: this.id, error: String(error) }, message);
  }
}
