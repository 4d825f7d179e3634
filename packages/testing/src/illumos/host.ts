import { findProgram } from "../host";
import type { TestHost } from "../network";
import { type Finished, Program, type ProgramOptions } from "../program";
import { COMMANDS } from "./commands";
import { GlobalZone, PATH, TOOLS } from "./global-zone";
import { Machine } from "./machine";
import { UPLINK, UPLINK_ADDRESS } from "./network/network";
import { CommandServer, type Fault, type LoggedCall } from "./server";
import { POOL } from "./zfs/pool";
import type { ZoneConfig } from "./zones/config";
import { tearDown } from "./zones/lifecycle";
import { installStockBrand } from "./zones/stock-brands";

export type { Fault, LoggedCall };

/** For `describeWith`. */
export const ILLUMOS = ["root", "unshare", "nsenter", "setpriv", "perl", "busybox", "ksh93", "ip"];

export interface IllumosOptions {
  /** Of `lx`, `sparse` and `bhyve`. All, unless given. */
  readonly brands?: readonly string[];
  /** Gives the global zone a network namespace in which links carry packets. It can't reach this machine then. */
  readonly ownNetwork?: boolean;
  /** As `ownNetwork`, in the namespace of this host of a TestNetwork, whose link is then e1000g0. It needs nft. */
  readonly on?: TestHost;
}

/** A simulated OmniOS host with the pool `rpool` and the link `e1000g0`. README.md says how far it goes. */
export class IllumosHost {
  private readonly server: CommandServer;

  private constructor(private readonly machine: Machine) {
    this.server = new CommandServer(machine);
  }

  static async start({
    brands = ["lx", "sparse", "bhyve"],
    on,
    ownNetwork = on !== undefined,
  }: IllumosOptions = {}): Promise<IllumosHost> {
    const machine = new Machine(await GlobalZone.start(ownNetwork, on?.namespace));
    const { global, pool, network } = machine;
    await global.sh`
      for name in ${Object.keys(COMMANDS)}; do rm -f /usr/bin/$name; ln -sf ../lib/simulator/client.pl /usr/sbin/$name; done
      for name in kstat netstat svcprop svcs zonename pagesize; do ln -s ../sbin/$name /usr/bin; done
      cp ${findProgram("ksh93") ?? "ksh93"} ${TOOLS}/ksh93
      ln -sf ../lib/simulator/ksh93 /usr/bin/ksh
      for path in bin/sh sbin/sh; do ln -sf ../lib/simulator/sh.sh /usr/$path; done
      ln -sf ../lib/simulator/init.sh /usr/sbin/init
      mkdir -p /usr/gnu/bin /lib/inet; ln -s ../../sbin/chroot /usr/gnu/bin
      for path in /lib/inet/ipmgmtd /sbin/ifconfig ${TOOLS}/route.sh; do ln -sf ${TOOLS}/interfaces.sh $path; done
      ln -sf ${TOOLS}/client.pl /sbin/route
      ln -sf ../lib/simulator/su.pl /usr/bin/su
      ln -sf "$(realpath /usr/bin/awk)" /usr/bin/awk`;
    for (const brand of ["ipkg", ...brands]) await installStockBrand(machine, brand);
    await pool.settle(await pool.create(POOL, "filesystem", [["mountpoint", `/${POOL}`]]));
    await (on ? network.join(on.address) : network.setAddress(UPLINK, "add", UPLINK_ADDRESS));
    return new IllumosHost(machine);
  }

  /** Every call so far, in order. */
  get calls(): readonly LoggedCall[] {
    return this.server.calls;
  }

  /** Calls that the simulator could not answer. `stop` rejects while there are any. */
  get complaints(): string[] {
    return this.server.complaints;
  }

  /** A command line that runs `command` in the global zone, as the same process, so that signals reach it. */
  command(command: readonly string[]): string[] {
    return this.machine.global.command(["env", `PATH=${PATH}`, ...command]);
  }

  run(command: readonly string[], options?: ProgramOptions): Promise<Finished> {
    return new Program(this.command(command), options).finished;
  }

  /** Runs a script in the global zone, and resolves with its output. Rejects if any part of it fails. */
  async sh(script: string, stdin?: string): Promise<string> {
    const { code, stdout, stderr } = await this.run(["sh", "-ec", script], { stdin });
    if (code !== 0) throw new Error(`${script} ended with ${String(code)}: ${stderr}`);
    return stdout;
  }

  /** Where this process finds a file of the global zone. */
  path(path: string): string {
    return this.machine.global.path(path);
  }

  configOf(zone: string): ZoneConfig | undefined {
    return this.machine.zones.get(zone)?.config;
  }

  /** What a zone's init has printed. */
  consoleOf(zone: string): string {
    return (this.machine.zones.get(zone)?.inits ?? []).map(({ stdout, stderr }) => stdout + stderr).join("");
  }

  /** All that is on the host, one thing a line, to compare with an earlier list. */
  inventory(): string[] {
    const { zones, pool, network, mounts } = this.machine;
    return [
      ...[...zones.values()].map(({ name, state }) => `zone ${name} ${state}`),
      ...[...pool.datasets.values()].map(
        (each) => `${each.type} ${each.name}${pool.lacksMount(each) ? " unmounted" : ""}`,
      ),
      ...[...network.links.values()].map(({ kind, name }) => `${kind} ${name}`),
      ...[...network.interfaces.keys()].map((name) => `interface ${name}`),
      ...[...network.addresses].map(([name, { cidr }]) => `address ${name} ${cidr}`),
      ...network.natRules.map((rule) => `nat ${rule}`),
      ...[...network.routes].map((route) => `route ${route}`),
      ...[...mounts.keys()].map((path) => `mount ${path}`),
    ].sort();
  }

  /** Spoils the next call that matches, and resolves when it has. A pattern is matched with the call's `line`. */
  inject(match: RegExp | ((call: LoggedCall) => boolean), fault: Fault): Promise<LoggedCall> {
    const matches = match instanceof RegExp ? ({ line }: LoggedCall) => match.test(line) : match;
    return new Promise((struck) => this.server.traps.push({ matches, fault, struck }));
  }

  /** Drops the faults that have not struck, and lets the calls that hang fail. */
  heal(): void {
    this.server.traps = [];
    this.server.release();
  }

  /** Zones stop at once, and what was temporary is gone. Kill the global zone's programs first. */
  async reboot(): Promise<void> {
    const { machine } = this;
    this.heal();
    await this.haltZones();
    for (const path of [...machine.mounts.keys()].reverse()) await machine.global.sh`umount -l ${path} || :`;
    machine.mounts.clear();
    machine.lastZoneId = 0;
    await machine.network.reset();
    for (const { name, state, config } of machine.zones.values()) {
      if (state === "installed" && config.properties.autoboot === "true")
        await this.run(["zoneadm", "-z", name, "boot"]);
    }
  }

  async stop(): Promise<void> {
    this.server.close();
    await this.haltZones();
    await this.machine.global.stop();
    if (this.complaints.length > 0) throw new Error(this.complaints.join("\n"));
  }

  private async haltZones(): Promise<void> {
    const { machine } = this;
    for (const zone of machine.zones.values()) {
      await machine.exclusively(zone.name, () =>
        zone.id === undefined ? undefined : tearDown(machine, zone),
      );
    }
  }
}
