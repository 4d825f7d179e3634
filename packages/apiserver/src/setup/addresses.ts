import { isIPv4, isIPv6 } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { checkRoutableIp } from "../validation/network";

const WILDCARDS = ["0.0.0.0", "::"];
const IN_CLUSTER_NAMES = [
  "kubernetes",
  "kubernetes.default",
  "kubernetes.default.svc",
  "kubernetes.default.svc.cluster.local",
];

export interface Addresses {
  readonly bind: string;
  readonly advertiseAddress?: string;
  readonly tlsSan?: readonly string[];
}

/** The names and addresses by which clients may know this server. */
export function certificateHosts({ bind, advertiseAddress, tlsSan = [] }: Addresses): string[] {
  const everyAddress = () =>
    Object.values(networkInterfaces()).flatMap((addresses) => addresses?.map(({ address }) => address) ?? []);
  const own = WILDCARDS.includes(bind) ? [hostname(), ...everyAddress()] : [bind];
  return [
    ...new Set(
      [
        "localhost",
        "127.0.0.1",
        "::1",
        ...IN_CLUSTER_NAMES,
        ...own,
        advertiseAddress ?? [],
        ...tlsSan,
      ].flat(),
    ),
  ];
}

/** Where pods on other hosts reach this server, if it is known. */
export function publishedAddress({ bind, advertiseAddress }: Addresses): string | undefined {
  const address = advertiseAddress ?? bind;
  return isIPv4(address) && !checkRoutableIp(address) ? address : undefined;
}

export function serverUrl({ bind, advertiseAddress }: Addresses, port: number): string {
  const host = advertiseAddress ?? (WILDCARDS.includes(bind) ? "127.0.0.1" : bind);
  return `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
