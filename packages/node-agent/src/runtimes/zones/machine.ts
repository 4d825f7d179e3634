import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Duplex } from "node:stream";
import type { ContainerSpec, Exit, SandboxSpec } from "../runtime";
import type { ContainerDriver } from "../supervised/container";
import { HostFault, type SandboxDriver } from "../supervised/sandbox";
import { persistently, zfs, zoneadm } from "./commands";
import type { ZonesHost } from "./host";
import { awaitStart, killStandIn, supervise } from "./supervision";
import type { ZoneUsage } from "./usage";
import WATCH from "./watch-machine.sh";
import type { PodZone } from "./zone";

const NO_WAY_IN = "a bhyve pod is a virtual machine, which can be reached only at its address";

/** A bhyve zone, whose one container is the machine. Each run is a new zone with a new clone of the disk. */
export class MachineSandbox implements Omit<SandboxDriver, "isBooted"> {
  /** Names the run whose zone is on the host. */
  private readonly current: string;

  constructor(
    directory: string,
    private readonly zone: PodZone,
    private readonly host: ZonesHost,
    private readonly usage: ZoneUsage,
  ) {
    this.current = join(directory, "machine");
  }

  async boot(spec: SandboxSpec): Promise<void> {
    await this.zone.take(spec);
  }

  shutDown(): Promise<void> {
    return this.zone.remove();
  }

  async launch(directory: string, { root }: ContainerSpec): Promise<void> {
    const { name, clones, config } = this.zone.claim;
    const disk = `${clones}/disk`;
    try {
      if (root.kind === "host") throw new Error("a bhyve pod needs an image with a disk");
      const snapshot = await this.host.images.disk(root);
      if (existsSync(this.current)) await this.zone.clear();
      writeFileSync(this.current, basename(directory));
      await zfs.ensure(clones);
      await zfs.clone(snapshot, disk);
      await this.zone.configure({
        attrs: { ...config.attrs, bootdisk: disk },
        devices: [`/dev/zvol/rdsk/${disk}`],
      });
      await zoneadm.install(name);
      await this.zone.boot();
      await supervise(
        directory,
        { command: ["sh", "-c", WATCH, "watch-machine", name], stdin: false },
        this.host,
      );
    } catch (error) {
      throw new HostFault((error as Error).message);
    }
  }

  awaitLaunch(directory: string): Promise<void> {
    return awaitStart(directory, this.host.signal);
  }

  container(directory: string): ContainerDriver {
    const killed = join(directory, "killed");
    return {
      lifeline: join(directory, "lifeline"),
      signal: (name) => {
        const isKill = name === "SIGKILL";
        if (isKill) writeFileSync(killed, "");
        const stop = isKill ? zoneadm.halt : zoneadm.shutdown;
        const { name: zone } = this.zone.claim;
        persistently(async () => (await this.isRunning(directory)) && stop(zone)).catch((error: unknown) => {
          this.warn(error, "could not stop a machine");
          if (isKill) killStandIn(directory);
        });
      },
      exec() {
        throw new Error(NO_WAY_IN);
      },
      usage: () => this.usage.of(this.zone.claim.name),
      explain: (exit) =>
        Promise.resolve<Exit>(existsSync(killed) ? { ...exit, code: 137, reason: "Error" } : exit),
      cleanUp: async () => {
        if (!this.isCurrent(directory)) return;
        await this.zone.clear().then(
          () => rmSync(this.current),
          (error: unknown) => this.warn(error, "could not remove a machine"),
        );
      },
    };
  }

  connect(): Promise<Duplex> {
    return Promise.reject(new Error(NO_WAY_IN));
  }

  private isCurrent(directory: string): boolean {
    return existsSync(this.current) && readFileSync(this.current, "utf8") === basename(directory);
  }

  private async isRunning(directory: string): Promise<boolean> {
    return this.isCurrent(directory) && this.zone.isClaimed && (await this.zone.state()) === "running";
  }

  private warn(error: unknown, message: string): void {
    this.host.logger.warn({ error: String(error) }, message);
  }
}
