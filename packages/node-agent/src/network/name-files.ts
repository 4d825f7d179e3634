// The text of a pod's /etc/hosts and /etc/resolv.conf.
import type { Pod } from "@reddwarf/core";
import type { SandboxSpec } from "../runtimes/runtime";

const NAMESERVERS_MAX = 3;
const SEARCHES_MAX = 32;
const SEARCH_LINE_MAX = 2048;

export interface Resolver {
  readonly nameservers: readonly string[];
  readonly searches: readonly string[];
  /** Such as `ndots:2` */
  readonly options: readonly string[];
}

export function shortNameOf({ spec, metadata }: Pod): string {
  return spec.hostname || metadata.name.slice(0, 63).replace(/[-.]+$/, "");
}

/** Only a pod with a subdomain has one. */
export function fullNameOf(pod: Pod, domain: string): string | undefined {
  const { spec, metadata } = pod;
  if (!spec.subdomain || spec.hostNetwork) return undefined;
  return [shortNameOf(pod), spec.subdomain, metadata.namespace, "svc", domain].join(".");
}

/** A pod on the host's network starts from the host's file. */
export function hostsFile(
  pod: Pod,
  { hostname, network }: Pick<SandboxSpec, "hostname" | "network">,
  readHostsOwn: () => string,
  domain: string,
): string {
  const { spec } = pod;
  const fullName = fullNameOf(pod, domain);
  const address = network.kind === "link" ? network.address : "127.0.0.1";
  const own = [
    "127.0.0.1\tlocalhost",
    "::1\tlocalhost ip6-localhost ip6-loopback",
    `${address}\t${fullName ? `${fullName} ${shortNameOf(pod)}` : hostname}`,
  ];
  const aliases = (spec.hostAliases ?? []).flatMap(({ ip, hostnames = [] }) =>
    hostnames.length > 0 ? [`${ip}\t${hostnames.join(" ")}`] : [],
  );
  return asText([...(network.kind === "host" ? [readHostsOwn().trimEnd()] : own), ...aliases]);
}

export function parseResolver(text: string): Resolver {
  const lines = text.split("\n").map((line) =>
    line
      .replace(/[#;].*/, "")
      .trim()
      .split(/\s+/),
  );
  const valuesOf = (...keywords: string[]) =>
    lines.filter(([keyword = ""]) => keywords.includes(keyword)).map((words) => words.slice(1));
  return {
    nameservers: valuesOf("nameserver").flatMap((words) => words.slice(0, 1)),
    searches: valuesOf("search", "domain").at(-1) ?? [],
    options: valuesOf("options").flat(),
  };
}

/** In a network of its own, a pod would look for a server on the host's loopback on its own. */
export function withoutLoopback(resolver: Resolver): Resolver {
  return { ...resolver, nameservers: resolver.nameservers.filter((server) => !/^(127\.|::1$)/.test(server)) };
}

/** On the host's network, ClusterFirst means the host's settings. */
export function wantsClusterDns({ spec: { dnsPolicy = "ClusterFirst", hostNetwork } }: Pod): boolean {
  return dnsPolicy === "ClusterFirstWithHostNet" || (dnsPolicy === "ClusterFirst" && !hostNetwork);
}

export function clusterResolver(
  { metadata: { namespace = "default" } }: Pod,
  { nameservers, domain }: { nameservers: readonly string[]; domain: string },
  host: Resolver,
): Resolver {
  const hostSearches = host.searches.map((search) => search.replace(/\.$/, "")).filter(Boolean);
  const searches = [`${namespace}.svc.${domain}`, `svc.${domain}`, domain, ...hostSearches];
  // The longest relative name, _port._tcp.service.namespace.svc, has four dots.
  return { nameservers, searches, options: ["ndots:5"] };
}

export function resolverFile({ spec: { dnsPolicy, dnsConfig = {} } }: Pod, inherited: Resolver): string {
  const base = dnsPolicy === "None" ? parseResolver("") : inherited;
  const nameservers = [...new Set([...base.nameservers, ...(dnsConfig.nameservers ?? [])])];
  const searches = [...new Set([...base.searches, ...(dnsConfig.searches ?? [])])].slice(0, SEARCHES_MAX);
  while (searches.join(" ").length > SEARCH_LINE_MAX) searches.pop();
  const asked = (dnsConfig.options ?? []).map(({ name = "", value }) => (value ? `${name}:${value}` : name));
  const options = new Map([...base.options, ...asked].map((option) => [option.split(":")[0], option]));
  return asText([
    ...nameservers.slice(0, NAMESERVERS_MAX).map((server) => `nameserver ${server}`),
    ...(searches.length > 0 ? [`search ${searches.join(" ")}`] : []),
    // The API lets an option hold any text.
    ...(options.size > 0 ? [`options ${[...options.values()].join(" ")}`.replace(/\s+/g, " ")] : []),
  ]);
}

function asText(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}
