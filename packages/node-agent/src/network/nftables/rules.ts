// The text of this agent's nftables table. A packet finds its frontend's chain with one look-up in a map.
import { formatIpv4, type Ipv4Range } from "@reddwarf/core";
import { type Backend, type Frontend, frontendKey, type Peer } from "../../services/forwarder";
import { gatewayOf } from "../leases";
import { LINK_PREFIX, type Names } from "../names";

/** Set on a connection's first packet to have it masqueraded, and cleared again. */
const MARK = "0x2000";
const DESTINATION = "ip daddr . meta l4proto . th dport";
const ADDRESS_MAP = "type ipv4_addr . inet_proto . inet_service : verdict;";

export interface Site extends Pick<Names, "bridge" | "table"> {
  readonly range: Ipv4Range;
}

/** What one frontend has in the table. */
interface Layout {
  readonly map: string;
  readonly element: string;
  /** The frontend's own is named by its key. */
  readonly chains: ReadonlyMap<string, readonly string[]>;
  /** By name, with the seconds for which each keeps a client. */
  readonly sets: ReadonlyMap<string, number>;
}

/** Deleting a table that is not there would fail. */
export function tableRemoval(table: string): string[] {
  return [`add table ip ${table}`, `delete table ip ${table}`];
}

/** NAT for what leaves the cluster. It keeps the rest of the table. */
export function outwardRules({ table, range }: Site): string[] {
  return [
    `add table ip ${table}`,
    `add set ip ${table} peers { type ipv4_addr; flags interval; auto-merge; }`,
    ...chain(table, "outward", "postrouting priority 100", [
      `ip saddr ${range.toString()} ip daddr != @peers oifname != "${LINK_PREFIX}*" oifname != "lo" masquerade fully-random`,
    ]),
  ];
}

export function peerRules({ table }: Site, peers: readonly Peer[]): string[] {
  const ranges = peers.map(({ range }) => range.toString());
  return [
    `flush set ip ${table} peers`,
    ...(ranges.length > 0 ? [`add element ip ${table} peers { ${ranges.join(", ")} }`] : []),
  ];
}

/** The table without any frontend. */
export function emptyTable(site: Site): string[] {
  const { table, bridge, range } = site;
  return [
    ...tableRemoval(table),
    ...outwardRules(site),
    `add map ip ${table} cluster-ips { ${ADDRESS_MAP} }`,
    `add map ip ${table} external-ips { ${ADDRESS_MAP} }`,
    `add map ip ${table} node-ports { type inet_proto . inet_service : verdict; }`,
    `add set ip ${table} hairpins { type ipv4_addr . ipv4_addr; }`,
    `add set ip ${table} stamp { type mark; }`,
    ...chain(table, "external", undefined, [
      `${DESTINATION} vmap @external-ips`,
      // The pods' name server.
      `ip daddr ${formatIpv4(gatewayOf(range))} th dport 53 return`,
      "ip daddr != 127.0.0.0/8 fib daddr type local meta l4proto . th dport vmap @node-ports",
    ]),
    ...chain(table, "arriving", "prerouting priority -100", [
      // The pods of another agent on this host get their cluster IPs from its table.
      `iifname "${LINK_PREFIX}*" iifname != "${bridge}" goto external`,
      `${DESTINATION} vmap @cluster-ips`,
      "goto external",
    ]),
    ...chain(table, "from-host", "output priority -100", [
      `${DESTINATION} vmap @cluster-ips`,
      "goto external",
    ]),
    ...chain(table, "way-back", "postrouting priority 99", [
      `meta mark & ${MARK} != 0 meta mark set meta mark ^ ${MARK} masquerade fully-random`,
      "ct status dnat ip saddr . ip daddr @hairpins masquerade fully-random",
      // Only without br_netfilter is such a packet routed, and the answer would cross the bridge untranslated.
      `ct status dnat iifname "${bridge}" oifname "${bridge}" masquerade fully-random`,
    ]),
  ];
}

/** Takes one frontend from one state to the next. Clients keep their affinity to the backends that stay. */
export function transition(site: Site, before: Frontend | undefined, after: Frontend | undefined): string[] {
  const [old, next] = [before, after].map((frontend) => frontend && layoutOf(frontend, site.range));
  const table = `ip ${site.table}`;
  const isMoved = old?.map !== next?.map;
  const onlyIn = (one: Layout | undefined, other: Layout | undefined, part: "chains" | "sets") =>
    [...(one?.[part].keys() ?? [])].filter((name) => !other?.[part].has(name));
  return [
    ...(old && isMoved ? [`delete element ${table} ${old.map} { ${old.element} }`] : []),
    ...[...(old?.chains.keys() ?? [])].map((name) => `flush chain ${table} ${name}`),
    ...onlyIn(old, next, "chains").map((name) => `delete chain ${table} ${name}`),
    ...onlyIn(old, next, "sets").map((name) => `delete set ${table} ${name}`),
    ...onlyIn(next, old, "chains").map((name) => `add chain ${table} ${name}`),
    ...[...(next?.sets ?? [])].map(
      ([name, seconds]) =>
        `add set ${table} ${name} { type ipv4_addr; flags dynamic, timeout; timeout ${seconds}s; }`,
    ),
    ...[...(next?.chains ?? [])].flatMap(([name, rules]) =>
      rules.map((rule) => `add rule ${table} ${name} ${rule}`),
    ),
    ...(after && next && isMoved
      ? [`add element ${table} ${next.map} { ${next.element} : goto ${frontendKey(after)} }`]
      : []),
  ];
}

/** A pod that is sent to itself must not see its own address as the client's. */
export function hairpinRule({ table }: Site, address: string): string {
  return `add element ip ${table} hairpins { ${address} . ${address} }`;
}

function layoutOf(frontend: Frontend, range: Ipv4Range): Layout {
  const { protocol, address, port, backends, localBackends, sourceRanges, affinitySeconds } = frontend;
  const key = frontendKey(frontend);
  const isStranger = `ip saddr != ${range.toString()}`;
  const chains = new Map([
    [
      key,
      [
        ...(sourceRanges
          ? [sourceRanges.length > 0 ? `ip saddr != { ${sourceRanges.join(", ")} } drop` : "drop"]
          : []),
        ...(localBackends ? [`${isStranger} fib saddr type != local goto ${key}/local`] : []),
        // The answer to anyone but a pod might not come back through this host.
        `${isStranger} meta mark set meta mark | ${MARK}`,
        ...choice(frontend, backends),
      ],
    ],
  ]);
  if (localBackends) chains.set(`${key}/local`, choice(frontend, localBackends));
  const remembered = affinitySeconds ? [...backends, ...(localBackends ?? [])] : [];
  return {
    map: address ? (frontend.isInternal ? "cluster-ips" : "external-ips") : "node-ports",
    element: [address ?? [], protocol.toLowerCase(), port].flat().join(" . "),
    chains,
    sets: new Map(remembered.map((backend) => [clientsOf(frontend, backend), affinitySeconds ?? 0])),
  };
}

/** A rule for each backend, since a map for each frontend would slow every transaction in a large table. */
function choice(frontend: Frontend, backends: readonly Backend[]): string[] {
  const isProtocol = `meta l4proto ${frontend.protocol.toLowerCase()}`;
  const [first] = backends;
  if (!first) return [frontend.protocol === "TCP" ? `${isProtocol} reject with tcp reset` : "reject"];
  const send = ({ address, port }: Backend) => `${isProtocol} dnat to ${address}:${port}`;
  const byChance = (index: number) =>
    index < backends.length - 1 ? `numgen random mod ${backends.length - index} == 0 ` : "";
  if (!frontend.affinitySeconds) return backends.map((backend, index) => byChance(index) + send(backend));
  const remember = (backend: Backend) =>
    `update @${clientsOf(frontend, backend)} { ip saddr } ${send(backend)}`;
  return [
    ...backends.map((backend) => `ip saddr @${clientsOf(frontend, backend)} ${remember(backend)}`),
    ...backends.map((backend, index) => byChance(index) + remember(backend)),
    // Reached when a set is full.
    send(first),
  ];
}

/** A set's time-out can't be changed, so it is part of the name. */
function clientsOf(frontend: Frontend, { address, port }: Backend): string {
  return `${frontendKey(frontend)}/${address}/${port}/${frontend.affinitySeconds ?? 0}s`;
}

function chain(table: string, name: string, hook: string | undefined, rules: readonly string[]): string[] {
  return [
    `add chain ip ${table} ${name}${hook ? ` { type nat hook ${hook}; }` : ""}`,
    `flush chain ip ${table} ${name}`,
    ...rules.map((rule) => `add rule ip ${table} ${name} ${rule}`),
  ];
}
