import { isIPv4 } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { addressTowards, httpsUrl, isWildcard } from "@reddwarf/daemon";
import { checkRoutableIp } from "../validation/network";

const IN_CLUSTER_NAMES = [
  "kubernetes",
  "kubernetes.default",
  "kubernetes.default.svc",
  "kubernetes.default.svc.cluster.local",
];
/** Reserved for documentation, so only a default route leads there. */
const FAR_AWAY = "203.0.113.1";
/** Of the links that agents make for pods. */
const POD_LINK_PREFIX = "rdw";

export interface Addresses {
  readonly bind: string;
  readonly advertiseAddress?: string;
  readonly tlsSan?: readonly string[];
}

/** The names and addresses by which clients may know this server. */
export function certificateHosts({ bind, advertiseAddress, tlsSan = [] }: Addresses): string[] {
  const own = isWildcard(bind) ? [hostname(), ...ownAddresses().map(({ address }) => address)] : [bind];
  const all = ["localhost", "127.0.0.1", "::1", IN_CLUSTER_NAMES, own, advertiseAddress ?? [], tlsSan];
  return [...new Set(all.flat())];
}

/** Where other hosts and their pods reach this server just now, if they can. */
export async function publishedAddress({ bind, advertiseAddress }: Addresses): Promise<string | undefined> {
  const named = [advertiseAddress, bind].find(
    (address) => address && isIPv4(address) && !isWildcard(address),
  );
  const address = named ?? (isWildcard(bind) ? await mainAddress() : undefined);
  return address && !checkRoutableIp(address) ? address : undefined;
}

export function serverUrl({ bind, advertiseAddress }: Addresses, port: number): string {
  return httpsUrl(advertiseAddress ?? (isWildcard(bind) ? "127.0.0.1" : bind), port);
}

/** That of the default route, or else the first. */
function mainAddress(): Promise<string | undefined> {
  return addressTowards(FAR_AWAY).catch(
    () =>
      ownAddresses().find(
        ({ link, family, internal }) => family === "IPv4" && !internal && !link.startsWith(POD_LINK_PREFIX),
      )?.address,
  );
}

/** Without those of one link alone, of which each pod brings another. */
function ownAddresses() {
  return Object.entries(networkInterfaces())
    .flatMap(([link, addresses = []]) => addresses.map((address) => ({ ...address, link })))
    .filter(({ address }) => !address.startsWith("fe80:"));
}
