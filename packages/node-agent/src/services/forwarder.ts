// What the agent asks of a host so that traffic finds pods. Nothing here depends on the runtime.
import { networkInterfaces } from "node:os";
import { Ipv4Range } from "@reddwarf/core";

export interface Backend {
  readonly address: string;
  readonly port: number;
}

/** An address and port that leads to pods. Addresses are IPv4, and have been checked. */
export interface Frontend {
  readonly protocol: "TCP" | "UDP";
  /** Without one, every address of this host. A frontend that names the address goes first. */
  readonly address?: string;
  readonly port: number;
  /** A cluster IP. Another cluster on this host may have the same one. */
  readonly isInternal?: boolean;
  /** One is chosen at random for each connection. Without any, it is refused. */
  readonly backends: readonly Backend[];
  /** If given, these serve the clients that are neither this host nor its pods, and see their addresses. */
  readonly localBackends?: readonly Backend[];
  /** If given, clients outside of these ranges get no answer. */
  readonly sourceRanges?: readonly string[];
  /** A client that returns within this time gets the same backend. */
  readonly affinitySeconds?: number;
}

/** Another node, and the pods behind it. */
export interface Peer {
  readonly name: string;
  readonly address: string;
  readonly range: Ipv4Range;
}

export interface Forwarding {
  /** This node's pods. */
  readonly range: Ipv4Range;
  readonly peers: readonly Peer[];
  /** By `frontendKey`. */
  readonly frontends: ReadonlyMap<string, Frontend>;
}

/** Calls never overlap. `reset` comes first, and again after any failure. `Links.tearDown` undoes it all. */
export interface Forwarder {
  /** Replaces whatever the host has, also from an earlier agent. `route` is called next. */
  reset(forwarding: Forwarding): Promise<void>;
  /** Only the frontends that have changed. Undefined removes one. */
  update(changes: ReadonlyMap<string, Frontend | undefined>): Promise<void>;
  /** Makes the host's routes lead to these peers, and resolves with why not, by name, for those that it can't. */
  route(peers: readonly Peer[]): Promise<ReadonlyMap<string, string>>;
  /** Asked now and then. False if someone has undone the work, as a firewall's reload does. */
  isIntact(): Promise<boolean>;
  /** Why not, by `frontendKey`, for the frontends that it can't serve at present. */
  readonly problems?: ReadonlyMap<string, string>;
}

/** Such as `tcp/10.96.0.1/443` and `udp/node/30053`. */
export function frontendKey({
  protocol,
  address,
  port,
}: Pick<Frontend, "protocol" | "address" | "port">): string {
  return `${protocol.toLowerCase()}/${address ?? "node"}/${port}`;
}

export function isWithin(address: string, range: Ipv4Range | undefined): boolean {
  return range !== undefined && Ipv4Range.parse(address)?.overlaps(range) === true;
}

export function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((each = []) => each.map(({ address }) => address));
}

export const isLoopback = (address: string | undefined) => address?.startsWith("127.") ?? false;
