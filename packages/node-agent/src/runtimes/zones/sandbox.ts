import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { BRAND_ANNOTATION, DEFAULT_BRAND } from "@reddwarf/core";
import type { ContainerSpec, RootFileSystem, SandboxSpec, Usage } from "../runtime";
import type { ContainerDriver } from "../supervised/container";
import { HostFault, type SandboxDriver, type SupervisedSandbox } from "../supervised/sandbox";
import { LX_BASE, systemOf, templateOf } from "./brand/installed";
import { smf, zlogin, zoneadm } from "./commands";
import { type ContainerHome, ZoneContainer } from "./container";
import type { ZonesHost } from "./host";
import { Roots } from "./roots";
import { connectIn, inZone } from "./sessions";
import { podScript, SharedDirectory } from "./shared-directory";
import { awaitStart, START_MS_MAX, supervise } from "./supervision";
import type { ZoneUsage } from "./usage";
import type { PodZone } from "./zone";

const SMF_READY = { service: "svc:/milestone/single-user:default", msMax: 300_000, pollMs: 250 };
/** How enter.sh ends when the container's command can't be run. */
const COMMAND_REFUSED = /^12[67] /;

/** A zone in which containers run, each in a root of its own. */
export class ZoneSandbox implements Omit<SandboxDriver, "isBooted">, ContainerHome {
  readonly roots: Roots;
  readonly shared: SharedDirectory;
  /** The container that is said to use what the whole zone does. */
  private bearer: string | undefined;
  private reboot: Promise<void> | undefined;

  constructor(
    private readonly directory: string,
    readonly zone: PodZone,
    readonly host: ZonesHost,
    private readonly usage: ZoneUsage,
  ) {
    this.roots = new Roots(directory, zone, host.images);
    this.shared = new SharedDirectory(join(directory, "shared"));
  }

  async boot(spec: SandboxSpec): Promise<void> {
    const { name, config } = await this.zone.take(spec);
    await this.zone.configure({ mounts: this.shared.create(spec, config, await this.roots.create()) });
    if (spec.brand === DEFAULT_BRAND) await zoneadm.install(name);
    else if (spec.brand === "lx") await zoneadm.install(name, ["-s", LX_BASE]);
    else await zoneadm.clone(name, templateOf(spec.brand));
    await this.start();
  }

  async shutDown(): Promise<void> {
    await this.zone.remove();
    this.roots.forget();
    this.shared.remove();
  }

  async launch(directory: string, spec: ContainerSpec, { spec: sandbox }: SupervisedSandbox): Promise<void> {
    const id = basename(directory);
    try {
      refuseOtherSystem(spec.root, sandbox.brand);
      await (this.reboot ??= this.rebootIfHalted().finally(() => (this.reboot = undefined)));
      this.shared.addContainer(id, await this.roots.add(id, spec.root), spec, sandbox);
    } catch (error) {
      throw new HostFault((error as Error).message);
    }
    const command = zlogin.relay(this.zone.claim.name, podScript("run", id));
    const relay = { startMsMax: START_MS_MAX, exitCodes: zlogin.RELAYED_CODES };
    await supervise(directory, { command, stdin: spec.stdin, relay }, this.host).catch((error: unknown) => {
      const { message } = error as Error;
      if (COMMAND_REFUSED.test(message)) throw new Error(message.replace(COMMAND_REFUSED, ""));
      throw new HostFault(`zlogin -S ${this.zone.claim.name}: ${message.replace(/^\d+/, "exit code $&.")}`);
    });
  }

  awaitLaunch(directory: string): Promise<void> {
    return awaitStart(directory, this.host.signal);
  }

  container(directory: string): ContainerDriver {
    return new ZoneContainer(directory, this);
  }

  connect(port: number, _spec: SandboxSpec, signal: AbortSignal): Promise<Duplex> {
    return connectIn(this.zone.claim.name, port, signal);
  }

  /** illumos counts for a zone alone. One container bears it all, so that the pod's sum is right. */
  async usageOf(id: string): Promise<Usage | undefined> {
    const isRunning = (other: string) =>
      this.roots.has(other) && !existsSync(join(this.directory, "containers", other, "exit"));
    if (!this.bearer || !isRunning(this.bearer)) this.bearer = id;
    return this.bearer === id ? this.usage.of(this.zone.claim.name) : { cpuNanos: 0, memoryBytes: 0 };
  }

  private async start(): Promise<void> {
    const { name, config } = this.zone.claim;
    await this.zone.boot();
    if (config.brand !== DEFAULT_BRAND && config.brand !== "lx") await awaitServices(name);
    await inZone(name, "setup");
  }

  /** Someone on the host, or root in the zone, may have halted it. */
  private async rebootIfHalted(): Promise<void> {
    if ((await this.zone.state()) !== "installed") return;
    await this.start().catch(async (error: unknown) => {
      await zoneadm.halt(this.zone.claim.name);
      throw error;
    });
  }
}

async function awaitServices(zone: string): Promise<void> {
  const { service, msMax, pollMs } = SMF_READY;
  const deadline = Date.now() + msMax;
  for (;;) {
    const state = await smf.stateIn(zone, service).catch(String);
    if (state === "online") return;
    if (Date.now() > deadline) throw new Error(`the services of ${zone} have not started: ${String(state)}`);
    await sleep(pollMs);
  }
}

function refuseOtherSystem(root: RootFileSystem, brand: string): void {
  if (root.kind === "host" || !root.os || root.os === systemOf(brand)) return;
  const advice: Partial<Record<string, string>> = {
    linux: `annotate the pod with ${BRAND_ANNOTATION}: lx, on a node where "reddwarf brand install lx" has run`,
    illumos: `run it in a pod of its own, annotated with ${BRAND_ANNOTATION}: ${DEFAULT_BRAND}`,
  };
  const cure = advice[root.os] ?? "use an image for illumos or Linux";
  throw new Error(`the image is for ${root.os}, which a zone of the brand ${brand} can't run: ${cure}`);
}
