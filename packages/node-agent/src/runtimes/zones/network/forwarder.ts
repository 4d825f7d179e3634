import { lookup } from "node:dns/promises";
import type { Ipv4Range } from "@reddwarf/core";
import type { ForwarderContext } from "../../../network/links";
import {
  type Forwarder,
  type Forwarding,
  type Frontend,
  isLoopback,
  isWithin,
  type Peer,
} from "../../../services/forwarder";
import { ServiceProxy } from "../../../services/proxy/proxy";
import type { Ledger } from "./ledger";
import { natRules, setNatRules, waysOut } from "./nat";
import { setRoutes } from "./routes";
import { ServiceAddresses } from "./service-addresses";

/** illumos: the host takes on the Services' addresses, and a proxy in this process listens on them. */
export class ProxyForwarder implements Forwarder {
  problems: ReadonlyMap<string, string> = new Map();
  private readonly proxy: ServiceProxy;
  private readonly addresses: ServiceAddresses;
  private frontends = new Map<string, Frontend>();
  private range!: Ipv4Range;
  private peers: readonly Peer[] = [];
  private links: readonly string[] = [];
  private apiAddresses: readonly string[] = [];
  private hasWarnedOfNat = false;

  constructor(
    gatewayLink: string,
    private readonly ledger: Ledger,
    private readonly context: ForwarderContext,
  ) {
    this.proxy = new ServiceProxy(context);
    this.addresses = new ServiceAddresses(gatewayLink, (address) => this.proxy.hangUp(address));
  }

  /** Listeners and connections that are right already stay. */
  async reset({ range, peers, frontends }: Forwarding): Promise<void> {
    this.range = range;
    this.peers = peers;
    this.frontends = new Map(frontends);
    const host = new URL(this.context.server).hostname;
    const found = await lookup(host, { all: true, family: 4 }).catch(() => undefined);
    this.apiAddresses = found?.map(({ address }) => address) ?? this.apiAddresses;
    [this.links] = await Promise.all([waysOut(), this.addresses.read()]);
    await this.serve();
    await this.translate();
  }

  update(changes: ReadonlyMap<string, Frontend | undefined>): Promise<void> {
    for (const [key, frontend] of changes) {
      if (frontend) this.frontends.set(key, frontend);
      else this.frontends.delete(key);
    }
    return this.serve();
  }

  async route(peers: readonly Peer[]): Promise<ReadonlyMap<string, string>> {
    if (peers !== this.peers) {
      this.peers = peers;
      await this.serve();
      await this.translate();
    }
    return setRoutes(this.ledger, peers);
  }

  /** To mend costs no more than to look, and also tries again the ports that were in use. */
  async isIntact(): Promise<boolean> {
    await this.addresses.read();
    await this.serve();
    await this.translate();
    return true;
  }

  private async serve(): Promise<void> {
    const { addresses, range } = this;
    const frontends = [...this.frontends].filter(([, { address }]) => !isLoopback(address));
    const named = new Set(frontends.flatMap(([, { address }]) => address ?? []));
    const unheld = await addresses.hold(new Set([...named].filter((each) => !this.isElsewhere(each))));
    const site = { range, nodeAddresses: addresses.ofNode, addresses: addresses.all };
    const problems = await this.proxy.serve(
      frontends.map(([, frontend]) => frontend),
      site,
    );
    for (const [key, { address = "" }] of frontends) {
      const why = unheld.get(address);
      if (why) problems.set(key, why);
    }
    this.problems = problems;
  }

  /** To take such an address on would cut this host off from all its ports. Another node serves its own. */
  private isElsewhere(address: string): boolean {
    const isOfPeer = (peer: Peer) => peer.address === address || isWithin(address, peer.range);
    return this.apiAddresses.includes(address) || this.peers.some(isOfPeer);
  }

  /**
   * The nodes' own addresses are spared too. ipnat doesn't know who opened a connection, and would translate a
   * pod's answers to another node's proxy. Services go on if someone has turned IP Filter off.
   */
  private async translate(): Promise<void> {
    const spared = this.peers.flatMap(({ address, range }) => [address, range.toString()]).sort();
    if (String(spared) !== String(this.ledger.made.spared)) this.ledger.note({ spared });
    try {
      await setNatRules(this.ledger, natRules(this.links, this.range, spared));
      this.hasWarnedOfNat = false;
    } catch (error) {
      if (!this.hasWarnedOfNat)
        this.context.logger.warn({ error: String(error) }, "could not set the NAT rules");
      this.hasWarnedOfNat = true;
    }
  }
}
