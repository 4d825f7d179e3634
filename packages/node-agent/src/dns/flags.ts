import { isIP } from "node:net";
import { checkDnsSubdomain } from "@reddwarf/core";
import { flag, type Option, refuseFlag } from "@reddwarf/daemon";

export const DNS_PORT = 53;
export const DEFAULT_CLUSTER_DOMAIN = "cluster.local";
/** Leaves room in a name for a pod's, a Service's and a namespace's, each at its longest. */
const DOMAIN_LENGTH_MAX = 57;

export interface Upstream {
  readonly address: string;
  readonly port: number;
}

export interface DnsFlags {
  readonly clusterDns?: readonly string[];
  readonly clusterDomain?: string;
  readonly dnsUpstream?: readonly Upstream[];
}

export function dnsFlags(): Option[] {
  return [
    flag("--cluster-domain <domain>", "the DNS domain of Services and pods; give every node the same")
      .argParser(domain)
      .default(DEFAULT_CLUSTER_DOMAIN),
    flag(
      "--cluster-dns <addresses>",
      "the name servers of pods, such as 10.96.0.10 (default: the agent's own)",
    ).argParser((text) => text.split(",").map(nameServer)),
    flag(
      "--dns-upstream <servers>",
      "where other names are looked up, such as 192.0.2.1,192.0.2.2:5353, or none (default: the host's servers)",
    ).argParser((text) => (text === "none" ? [] : text.split(",").map(upstream))),
  ];
}

function domain(text: string): string {
  const name = text.toLowerCase().replace(/\.$/, "");
  if (name.length > DOMAIN_LENGTH_MAX) refuseFlag(`must be no more than ${DOMAIN_LENGTH_MAX} characters`);
  const problem = checkDnsSubdomain(name);
  return problem ? refuseFlag(problem) : name;
}

function nameServer(text: string): string {
  return isIP(text) ? text : refuseFlag(`has "${text}", which is no IP address`);
}

function upstream(text: string): Upstream {
  const [, address = text, port = DNS_PORT] =
    /^([\d.]+):(\d+)$/.exec(text) ?? /^\[(.+)\]:(\d+)$/.exec(text) ?? [];
  if (!isIP(address) || Number(port) < 1 || Number(port) > 65535)
    refuseFlag(`has "${text}", which is no IP address with an optional port`);
  return { address, port: Number(port) };
}
