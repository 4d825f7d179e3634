import { Ipv4Range } from "@reddwarf/core";
import { isLoopback, isWithin } from "../../../services/forwarder";
import { ipadm } from "../commands";

/** An interface takes 256 addresses unless told otherwise. */
const ROOMY_UP_TO = 250;
const ADDRESSES_MAX = 8000;

/** The cluster IPs and external IPs that the host takes on, on its gateway's link, so that the proxy can listen there. */
export class ServiceAddresses {
  /** The host's other addresses, as of the last `read`. */
  private others: readonly ipadm.Address[] = [];
  private held = new Set<string>();
  private hasMadeRoom = false;

  constructor(
    private readonly link: string,
    private readonly beforeRemoval: (address: string) => void,
  ) {}

  get ofNode(): string[] {
    const addresses = this.others.map(({ cidr }) => ipadm.addressIn(cidr));
    return addresses.filter((address) => !isLoopback(address) && address !== "0.0.0.0");
  }

  get all(): Set<string> {
    return new Set([...this.ofNode, ...this.held]);
  }

  async read(): Promise<void> {
    const addresses = (await ipadm.addresses()).filter(({ cidr }) => Ipv4Range.parse(cidr));
    const isOurs = ({ object, cidr }: ipadm.Address) => object === this.objectFor(ipadm.addressIn(cidr));
    this.others = addresses.filter((each) => !isOurs(each));
    this.held = new Set(addresses.filter(isOurs).map(({ cidr }) => ipadm.addressIn(cidr)));
  }

  /** Holds these and no others, less those that the host has anyway. Resolves with why not, by address. */
  async hold(addresses: ReadonlySet<string>): Promise<Map<string, string>> {
    for (const address of this.held) {
      if (addresses.has(address)) continue;
      this.beforeRemoval(address);
      await ipadm.removeAddress(this.objectFor(address));
      this.held.delete(address);
    }
    const problems = new Map<string, string>();
    const present = this.all;
    for (const address of addresses) {
      if (present.has(address)) continue;
      const why = this.obstacleTo(address) ?? (await this.add(address).then(() => undefined, String));
      if (why) problems.set(address, why);
    }
    return problems;
  }

  private obstacleTo(address: string): string | undefined {
    if (this.held.size >= ADDRESSES_MAX) return `the node has ${ADDRESSES_MAX} addresses of Services already`;
    const near = this.others.find(({ cidr }) => isWithin(address, Ipv4Range.parse(cidr)));
    return near && `${address} may be a neighbour's, in ${near.cidr}: give it to one host with ipadm`;
  }

  private async add(address: string): Promise<void> {
    if (this.held.size >= ROOMY_UP_TO && !this.hasMadeRoom) {
      await ipadm.allowMostAddresses();
      this.hasMadeRoom = true;
    }
    await ipadm.ensureAddress({ object: this.objectFor(address), cidr: `${address}/32` });
    this.held.add(address);
  }

  /** A tag has only letters and digits. */
  private objectFor(address: string): string {
    return `${this.link}/s${address.replaceAll(".", "x")}`;
  }
}
