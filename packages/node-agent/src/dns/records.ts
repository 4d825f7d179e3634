// The names of the Kubernetes DNS specification, as a pure function of the Services and their slices.
import { isIP, isIPv4 } from "node:net";
import { clusterIpOf, type Endpoint, type EndpointSlice, keyOf, type Service } from "@reddwarf/core";
import type { Answer } from "dns-packet";

export const TTL_SECONDS = 5;
const SPECIFICATION_VERSION = "1.1.0";

export interface Zone {
  readonly domain: string;
  /** This server's. */
  readonly address: string;
  /** Until it is, a name that is missing may exist all the same. */
  isComplete(): boolean;
  service(key: string): Service | undefined;
  servicesIn(namespace: string): readonly Service[];
  /** By `spec.clusterIP`, which is `None` for the headless. */
  servicesAt(clusterIp: string): readonly Service[];
  slicesOf(serviceKey: string): readonly EndpointSlice[];
}

/** A ready endpoint. */
interface Host {
  readonly label: string;
  readonly address: string;
  readonly ports: readonly Port[];
}

interface Port {
  readonly name?: string;
  readonly protocol?: string;
  readonly port?: number;
}

/** Undefined if there is no such name. A name that only has others below it has no records. */
type Records = Answer[] | undefined;

export function isInZone(name: string, { domain }: Pick<Zone, "domain">): boolean {
  return name === domain || name.endsWith(`.${domain}`);
}

export function startOfAuthority({ domain }: Zone): Answer {
  const timers = { refresh: 7200, retry: 1800, expire: 86400, minimum: TTL_SECONDS };
  const data = { mname: `ns.dns.${domain}`, rname: `hostmaster.${domain}`, serial: 1, ...timers };
  return { name: domain, type: "SOA", data };
}

/** The records of a lower-case name in the zone. Those of types other than `type` may be left out. */
export function recordsOf(name: string, type: string, zone: Zone): Records {
  const { domain } = zone;
  if (name === domain) return [startOfAuthority(zone), { name, type: "NS", data: `ns.dns.${domain}` }];
  const relative = name.slice(0, -domain.length - 1);
  if (relative === "dns-version") return [{ name, type: "TXT", data: SPECIFICATION_VERSION }];
  if (relative === "ns.dns") return [addressRecord(name, zone.address)];
  if (["svc", "pod", "dns"].includes(relative)) return [];

  const [kind, namespace = "", first, ...below] = relative.split(".").reverse();
  if (kind === "pod") return first === undefined ? [] : podRecords(name, first, below);
  if (kind !== "svc") return undefined;
  if (first === undefined) return zone.servicesIn(namespace).length > 0 ? [] : undefined;
  const service = zone.service(`${namespace}/${first}`);
  return service && serviceRecords({ name, type, service, zone }, below);
}

/** Names such as `10-88-0-2.default.pod` say their own address. */
function podRecords(name: string, label: string, below: readonly string[]): Records {
  const address = label.replaceAll("-", ".");
  return below.length === 0 && isIPv4(address) ? [addressRecord(name, address)] : undefined;
}

interface Search {
  readonly name: string;
  readonly type: string;
  readonly service: Service;
  readonly zone: Zone;
}

/** `below` are the labels in front of the Service's name, the nearest first. */
function serviceRecords(search: Search, below: readonly string[]): Records {
  const { name, type, service, zone } = search;
  const [label, portLabel] = below;
  const { externalName = "" } = service.spec;
  if (service.spec.type === "ExternalName")
    return label === undefined
      ? [{ name, type: "CNAME", data: lowerCase(externalName).replace(/\.$/, "") }]
      : undefined;
  if (label === undefined) {
    const hosts = targetsOf(service, zone);
    if (hosts.length === 0) return undefined;
    // Programs that look for their peers ask for SRV without naming a port.
    return type === "SRV" ? portRecords(search, hosts, () => true) : addressRecords(name, hosts);
  }
  if (!label.startsWith("_")) {
    const hosts = below.length === 1 ? hostsOf(service, zone).filter((host) => host.label === label) : [];
    return hosts.length > 0 ? addressRecords(name, hosts) : undefined;
  }
  const matches = ({ name, protocol = "TCP" }: Port) =>
    Boolean(name) &&
    label === `_${protocol.toLowerCase()}` &&
    [undefined, `_${name ?? ""}`].includes(portLabel);
  const records = below.length <= 2 ? portRecords(search, targetsOf(service, zone), matches) : [];
  if (records.length === 0) return undefined;
  return portLabel === undefined ? [] : records;
}

function portRecords(
  { name, service, zone }: Search,
  hosts: readonly Host[],
  matches: (port: Port) => boolean,
): Answer[] {
  const records = new Map<string, Answer>();
  for (const host of hosts) {
    const target = nameOf(service, host.label, zone);
    for (const { port = 0 } of (host.ports.length > 0 ? host.ports : [{}]).filter(matches))
      records.set(`${target}:${port}`, {
        name,
        type: "SRV",
        data: { priority: 0, weight: 100, port, target },
      });
  }
  return [...records.values()];
}

/** The names of an address such as `2.0.88.10.in-addr.arpa`, if the cluster has any. */
export function pointersOf(name: string, zone: Zone): Answer[] {
  const address = /^(.+)\.in-addr\.arpa$/.exec(name)?.[1]?.split(".").reverse().join(".") ?? "";
  if (!isIPv4(address)) return [];
  const targets = [...zone.servicesAt(address), ...zone.servicesAt("None")].flatMap((service) =>
    targetsOf(service, zone)
      .filter((host) => host.address === address)
      .map(({ label }) => nameOf(service, label, zone)),
  );
  return [...new Set(targets)].sort().map((data) => ({ name, type: "PTR", data }));
}

/** What the Service's own name stands for. */
function targetsOf(service: Service, zone: Zone): Host[] {
  const address = clusterIpOf(service);
  return address ? [{ label: "", address, ports: service.spec.ports ?? [] }] : hostsOf(service, zone);
}

function hostsOf({ metadata }: Service, zone: Zone): Host[] {
  return zone
    .slicesOf(keyOf(metadata))
    .flatMap(({ endpoints, ports }) =>
      ((endpoints as Endpoint[] | null) ?? []).flatMap(
        ({ addresses: [address = ""], conditions, hostname }) =>
          conditions?.ready !== false && isIP(address)
            ? [{ label: hostname ?? address.replace(/[.:]/g, "-"), address, ports: ports ?? [] }]
            : [],
      ),
    );
}

function nameOf({ metadata: { name, namespace } }: Service, label: string, { domain }: Zone): string {
  return [label, name, namespace, "svc", domain].filter(Boolean).join(".");
}

function addressRecords(name: string, hosts: readonly Host[]): Answer[] {
  return [...new Set(hosts.map(({ address }) => address))].map((address) => addressRecord(name, address));
}

function addressRecord(name: string, data: string): Answer {
  return { name, type: isIPv4(data) ? "A" : "AAAA", data };
}

/** DNS knows the case of ASCII letters alone. */
export function lowerCase(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}
