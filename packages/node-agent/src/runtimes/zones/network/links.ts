import { formatIpv4, Ipv4Range } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import { gatewayOf, slotOf } from "../../../network/leases";
import type { ForwarderContext, Links } from "../../../network/links";
import type { Forwarder } from "../../../services/forwarder";
import { dladm, ipadm, ipnat, persistently, smf } from "../commands";
import type { ZonesHost } from "../host";
import { ProxyForwarder } from "./forwarder";
import { Ledger } from "./ledger";
import { natRules, setNatRules, waysOut } from "./nat";
import { setRoutes } from "./routes";

/**
 * An etherstub with a gateway and NAT, or else a physical link, whose network must have the gateway. A pod's VNIC
 * has to exist before its zone boots, so that is the zone's to make.
 */
export class ZoneLinks implements Links {
  private readonly prefix: string;
  private readonly gateway: string;
  private readonly ledger: Ledger;

  constructor(private readonly host: ZonesHost) {
    this.prefix = `rw${host.owner}_`;
    this.gateway = `${this.prefix}gw0`;
    this.ledger = new Ledger(host.directory);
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
      if (!this.ledger.exists) return;
      const vnics = await dladm.vnics();
      this.forgetIfRestarted(vnics);
      await this.removeGateway();
      const { etherstub } = this.ledger.made;
      const isUsed = vnics.some(({ name, over }) => over === etherstub && name !== this.gateway);
      if (etherstub && !isUsed) await dladm.removeEtherstub(etherstub);
      this.ledger.remove();
    });
  }

  /** On a physical link, what a pod sends to a Service goes to the router and not through this host. */
  forwarder(context: ForwarderContext): Forwarder | undefined {
    return this.host.settings.physicalLink
      ? undefined
      : new ProxyForwarder(this.gateway, this.ledger, context);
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
    const others = addresses.filter(({ object }) => !object.startsWith(`${this.gateway}/`));
    refuseOverlap(others, range);

    this.forgetIfRestarted(vnics);
    if (!kind) this.ledger.note({ etherstub: etherstubName });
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
    await this.translate(natRules(await waysOut(), range, this.ledger.made.spared));
  }

  private async translate(rules: readonly string[]): Promise<void> {
    if (rules.length + this.ledger.made.rules.length === 0) return;
    // The service flushes all rules as it starts, and someone may have loaded theirs without it.
    const loaded = await ipnat.rules().catch(() => []);
    if (loaded.length === 0) await smf.enable("network/ipfilter");
    await setNatRules(this.ledger, rules);
  }

  /** Our rules and routes never outlive the gateway. Any that look like them without it are someone else's. */
  private forgetIfRestarted(vnics: readonly dladm.Vnic[]): void {
    if (!vnics.some(({ name }) => name === this.gateway)) this.ledger.note({ rules: [], routes: [] });
  }

  /** The Services' addresses go with its interface. */
  private async removeGateway(): Promise<void> {
    const { rules } = this.ledger.made;
    if (rules.length > 0) await ipnat.remove(rules.toReversed());
    this.ledger.note({ rules: [] });
    await setRoutes(this.ledger, []);
    await ipadm.removeInterface(this.gateway);
    await dladm.removeVnic(this.gateway);
  }
}

function refuseOverlap(addresses: readonly ipadm.Address[], range: Ipv4Range): void {
  const other = addresses.find(({ cidr }) => Ipv4Range.parse(cidr)?.overlaps(range));
  if (!other) return;
  throw new UserError(
    `this node's pod range ${range.toString()} overlaps ${other.cidr} on ${other.object}: ` +
      "give this cluster another --pod-cidr",
  );
}
