import { rmSync } from "node:fs";
import { join } from "node:path";
import { formatIpv4, Ipv4Range } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import { readRecord, writeRecord } from "../../host/records";
import { gatewayOf, slotOf } from "../../network/leases";
import type { Links } from "../../network/links";
import { dladm, ipadm, ipnat, persistently, smf } from "./commands";
import type { ZonesHost } from "./host";

/** What this agent has made, or was about to. */
interface Made {
  readonly etherstub?: string;
  readonly rules: readonly string[];
}

/**
 * An etherstub with a gateway and NAT, or else a physical link, whose network must have the gateway. A pod's VNIC
 * has to exist before its zone boots, so that is the zone's to make.
 */
export class ZoneLinks implements Links {
  private readonly prefix: string;
  private readonly gateway: string;
  private readonly record: string;

  constructor(private readonly host: ZonesHost) {
    this.prefix = `rw${host.owner}_`;
    this.gateway = `${this.prefix}gw0`;
    this.record = join(host.directory, "links.json");
  }

  nameFor(address: number): string {
    return `${this.prefix}${slotOf(address)}`;
  }

  setUp(range: Ipv4Range): Promise<void> {
    const { physicalLink } = this.host.settings;
    return persistently(() => (physicalLink ? this.usePhysical(physicalLink) : this.useEtherstub(range)));
  }

  connect(): Promise<void> {
    return Promise.resolve();
  }

  /** For a VNIC whose zone was forgotten. */
  disconnect(address: number): Promise<void> {
    return persistently(() => dladm.removeVnic(this.nameFor(address)));
  }

  tearDown(): Promise<void> {
    return persistently(async () => {
      const { made } = this;
      if (!made) return;
      if (made.rules.length > 0) await ipnat.remove(made.rules);
      await this.removeGateway();
      const isUsed = (await dladm.vnics()).some(({ over }) => over === made.etherstub);
      if (made.etherstub && !isUsed) await dladm.removeEtherstub(made.etherstub);
      rmSync(this.record);
    });
  }

  private get made(): Made | undefined {
    return readRecord(this.record) as Made | undefined;
  }

  private async usePhysical(name: string): Promise<void> {
    if (!(await dladm.links()).some((link) => link.name === name)) {
      throw new UserError(`this host has no link ${name}: see dladm show-link`);
    }
    await this.tearDown();
  }

  private async useEtherstub(range: Ipv4Range): Promise<void> {
    const { etherstubName } = this.host.settings;
    const [links, vnics, addresses] = await Promise.all([dladm.links(), dladm.vnics(), ipadm.addresses()]);
    const kind = links.find(({ name }) => name === etherstubName)?.kind;
    if (kind && kind !== "etherstub") throw new UserError(`the link ${etherstubName} is not an etherstub`);
    const gateway = {
      object: `${this.gateway}/v4`,
      cidr: `${formatIpv4(gatewayOf(range))}/${range.prefixLength}`,
    };
    const others = addresses.filter(({ object }) => object !== gateway.object);
    refuseOverlap(others, range);

    const made = { rules: [], ...this.made, ...(!kind && { etherstub: etherstubName }) };
    writeRecord(this.record, made);
    const isMoved = vnics.some(({ name, over }) => name === this.gateway && over !== etherstubName);
    const isRenumbered = addresses.some(
      ({ object, cidr }) => object === gateway.object && cidr !== gateway.cidr,
    );
    if (isMoved || isRenumbered) await this.removeGateway();
    await dladm.ensureEtherstub(etherstubName);
    await dladm.ensureVnic({ name: this.gateway, over: etherstubName });
    await ipadm.ensureInterface(this.gateway);
    await ipadm.ensureAddress(gateway);
    await ipadm.enableForwarding();

    const stubs = links.filter((link) => link.kind === "etherstub").map(({ name }) => name);
    const inner = vnics.filter(({ over }) => stubs.includes(over)).map(({ name }) => name);
    const waysOut = links.filter(
      ({ name }) => !inner.includes(name) && others.some(({ object }) => object.startsWith(`${name}/`)),
    );
    await this.translate(
      made,
      waysOut.flatMap(({ name }) => natRules(name, range)),
    );
  }

  /** ipnat renders rules its own way, so ours are known from the record, and are put in afresh. */
  private async translate(made: Made, rules: readonly string[]): Promise<void> {
    const all = [...new Set([...made.rules, ...rules])];
    if (all.length === 0) return;
    writeRecord(this.record, { ...made, rules: all });
    // The service flushes all rules as it starts, and someone may have loaded theirs without it.
    const loaded = await ipnat.rules().catch(() => []);
    if (loaded.length === 0) await smf.enable("network/ipfilter");
    await ipnat.remove(all);
    if (rules.length > 0) await ipnat.add(rules);
    writeRecord(this.record, { ...made, rules });
  }

  private async removeGateway(): Promise<void> {
    await ipadm.removeInterface(this.gateway);
    await dladm.removeVnic(this.gateway);
  }
}

/** The second is for what has no ports, such as ping. */
function natRules(link: string, range: Ipv4Range): string[] {
  const rule = `map ${link} ${range.toString()} -> 0/32`;
  return [`${rule} portmap tcp/udp 10000:60000`, rule];
}

function refuseOverlap(addresses: readonly ipadm.Address[], range: Ipv4Range): void {
  const other = addresses.find(({ cidr }) => Ipv4Range.parse(cidr)?.overlaps(range));
  if (!other) return;
  throw new UserError(
    `this node's pod range ${range.toString()} overlaps ${other.cidr} on ${other.object}: ` +
      "give this cluster another --pod-cidr",
  );
}
