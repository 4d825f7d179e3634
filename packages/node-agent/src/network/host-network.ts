// What a Linux host's network looks like, as `ip -json` tells it.
import { readFileSync, readlinkSync } from "node:fs";
import { Ipv4Range } from "@reddwarf/core";
import { runTool } from "../host/programs";

const ETHERNET_MTU = 1500;

export interface HostNetwork {
  readonly links: readonly {
    readonly ifname: string;
    readonly mtu: number;
    readonly master?: string;
    readonly addr_info?: readonly { family: string; local: string; prefixlen: number }[];
  }[];
  readonly routes: readonly Route[];
}

export interface Route {
  readonly dst: string;
  readonly dev?: string;
  readonly gateway?: string;
  /** These three are left out where they are `main`, `unicast` and `global`. */
  readonly table?: string;
  readonly type?: string;
  readonly scope?: string;
  readonly protocol?: string;
  readonly metric?: number;
}

export async function readHostNetwork(): Promise<HostNetwork> {
  const [links, routes] = await Promise.all([runTool(["ip", "-json", "address"]), readRoutes()]);
  return { links: JSON.parse(links) as HostNetwork["links"], routes };
}

export async function readRoutes(): Promise<HostNetwork["routes"]> {
  return JSON.parse(
    await runTool(["ip", "-json", "-4", "route", "show", "table", "all"]),
  ) as HostNetwork["routes"];
}

/** Default routes don't count, nor the two halves by which a VPN overrides one. */
export function overlappingRoute(routes: HostNetwork["routes"], range: Ipv4Range, ownLink: string) {
  return routes.find(({ dst, dev }) => {
    const routed = Ipv4Range.parse(dst);
    return routed && routed.prefixLength > 1 && dev !== ownLink && routed.overlaps(range);
  });
}

/** No more than the way out carries. */
export function podMtu({ links, routes }: HostNetwork): number {
  const waysOut = routes.filter(({ dst }) => dst === "default").map(({ dev }) => dev);
  return Math.min(
    ETHERNET_MTU,
    ...links.filter(({ ifname }) => waysOut.includes(ifname)).map(({ mtu }) => mtu),
  );
}

/** Tells one network namespace from all others, of this boot and of earlier ones. */
export interface Place {
  readonly boot: string;
  readonly namespace: string;
}

export function currentPlace(): Place {
  return {
    boot: readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim(),
    namespace: readlinkSync("/proc/self/ns/net"),
  };
}
