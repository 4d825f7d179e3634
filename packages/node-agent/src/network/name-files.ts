// The text of a pod's /etc/hosts and /etc/resolv.conf.
import type { Pod } from "@reddwarf/core";
import type { SandboxSpec } from "../runtimes/runtime";

const NAMESERVERS_MAX = 3;

export interface Resolver {
  readonly nameservers: readonly string[];
  readonly searches: readonly string[];
  /** Such as `ndots:2` */
  readonly options: readonly string[];
}

/** A pod on the host's network starts from the host's file. */
export function hostsFile(
  { spec }: Pod,
  { hostname, network }: Pick<SandboxSpec, "hostname" | "network">,
  readHostsOwn: () => string,
): string {
  const address = network.kind === "link" ? network.address : "127.0.0.1";
  const own = [
    "127.0.0.1\tlocalhost",
    "::1\tlocalhost ip6-localhost ip6-loopback",
    `${address}\t${hostname}`,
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

export function resolverFile({ spec: { dnsPolicy, dnsConfig = {} } }: Pod, inherited: Resolver): string {
  const base = dnsPolicy === "None" ? parseResolver("") : inherited;
  const nameservers = [...new Set([...base.nameservers, ...(dnsConfig.nameservers ?? [])])];
  const searches = [...new Set([...base.searches, ...(dnsConfig.searches ?? [])])];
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
