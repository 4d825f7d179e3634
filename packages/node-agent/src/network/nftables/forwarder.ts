import { randomInt } from "node:crypto";
import type { Logger } from "@reddwarf/client";
import { findTool, runTool } from "../../host/programs";
import {
  type Forwarder,
  type Forwarding,
  type Frontend,
  isLoopback,
  isWithin,
  type Peer,
} from "../../services/forwarder";
import { readRoutes } from "../host-network";
import type { Names } from "../names";
import { hasDefaultRoute, planRoutes } from "../routes";
import { emptyTable, hairpinRule, peerRules, type Site, transition } from "./rules";
import { forgetStaleFlows } from "./udp-flows";

type Changes = ReadonlyMap<string, Frontend | undefined>;

/** Runs a command that changes the host, with these lines as its input. */
export type Change = (command: readonly string[], lines: readonly string[]) => Promise<void>;

/** Linux: the kernel does the forwarding, and every change is one nftables transaction. */
export class NftablesForwarder implements Forwarder {
  private site!: Site;
  private readonly frontends = new Map<string, Frontend>();
  private readonly hairpins = new Set<string>();
  private peers: readonly Peer[] = [];
  private needsClusterIpRoutes = false;
  private hasWarnedOfFlows = false;
  /** Each transaction replaces it, and so fails on a table that someone has removed, or restored from a copy. */
  private stamp = 0;

  constructor(
    private readonly names: Names,
    private readonly change: Change,
    private readonly logger: Logger,
  ) {}

  async reset({ range, peers, frontends }: Forwarding): Promise<void> {
    this.site = { ...this.names, range };
    this.peers = peers;
    this.frontends.clear();
    this.hairpins.clear();
    await this.commit([...emptyTable(this.site), ...peerRules(this.site, peers), ...this.adopt(frontends)]);
    await this.redirectFlows(frontends);
  }

  async update(changes: Changes): Promise<void> {
    const isRenumbered = [...changes].some(([key, frontend]) => !frontend || !this.frontends.has(key));
    await this.amend(this.adopt(changes));
    if (isRenumbered && this.needsClusterIpRoutes) await this.route(this.peers);
    await this.redirectFlows(changes);
  }

  async route(peers: readonly Peer[]): Promise<ReadonlyMap<string, string>> {
    if (peers !== this.peers) await this.amend(peerRules(this.site, peers));
    this.peers = peers;
    const routes = await readRoutes();
    this.needsClusterIpRoutes = !hasDefaultRoute(routes);
    const { commands, problems } = planRoutes(routes, { peers, clusterIps: this.clusterIps() }, this.names);
    // One route that the kernel refuses must hold up neither the others nor the Services.
    if (commands.length > 0) {
      await this.change(["ip", "-force", "-batch", "-"], commands).catch((error: unknown) =>
        this.logger.warn({ error: String(error) }, "could not change a route"),
      );
    }
    return problems;
  }

  isIntact(): Promise<boolean> {
    return runTool(["nft", "get", "element", "ip", this.names.table, "stamp", `{ ${this.stamp} }`]).then(
      () => true,
      () => false,
    );
  }

  /** Notes the changes, and returns the commands that make them. */
  private adopt(changes: Changes): string[] {
    return [...changes].flatMap(([key, frontend]) => {
      // Only route_localnet would let these leave, and it opens the loopback to the network.
      if (isLoopback(frontend?.address)) return [];
      const commands = transition(this.site, this.frontends.get(key), frontend);
      if (frontend) this.frontends.set(key, frontend);
      else this.frontends.delete(key);
      return [...commands, ...this.newHairpins(frontend)];
    });
  }

  /** They stay until the next reset, and are no more than the node has addresses. */
  private *newHairpins(frontend: Frontend | undefined): Iterable<string> {
    for (const { address } of frontend?.backends ?? []) {
      if (this.hairpins.has(address) || !isWithin(address, this.site.range)) continue;
      this.hairpins.add(address);
      yield hairpinRule(this.site, address);
    }
  }

  private *clusterIps(): Iterable<string> {
    for (const { isInternal, address } of this.frontends.values()) if (isInternal && address) yield address;
  }

  private amend(commands: readonly string[]): Promise<void> {
    return this.commit([`delete element ip ${this.names.table} stamp { ${this.stamp} }`, ...commands]);
  }

  private async commit(commands: readonly string[]): Promise<void> {
    this.stamp = randomInt(2 ** 32);
    const stamping = `add element ip ${this.names.table} stamp { ${this.stamp} }`;
    await this.change(["nft", "--file", "-"], [...commands, stamping]);
  }

  private async redirectFlows(changes: Changes): Promise<void> {
    if (![...changes.keys()].some((key) => key.startsWith("udp/"))) return;
    try {
      if (!findTool("conntrack")) throw new Error("conntrack is not installed");
      await forgetStaleFlows(changes, this.frontends);
    } catch (error) {
      if (!this.hasWarnedOfFlows)
        this.logger.warn(
          { error: String(error) },
          "a UDP client that keeps its port may keep a backend that is gone",
        );
      this.hasWarnedOfFlows = true;
    }
  }
}
