// The host's own settings for looking names up.
import { existsSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { parseResolver, type Resolver, withoutLoopback } from "../network/name-files";
import { DNS_PORT, type Upstream } from "./flags";

/** Where systemd-resolved names the servers behind its own, which is on the loopback. */
const BEHIND_SYSTEMD = "/run/systemd/resolve/resolv.conf";
const REREAD_AFTER_MS = 5000;

export function hostResolver(): Resolver {
  return parseResolver(readIfPresent("/etc/resolv.conf"));
}

/** For a pod that has a loopback of its own. */
export function hostResolverFromOutside(): Resolver {
  const own = hostResolver();
  const reachable = withoutLoopback(own);
  if (reachable.nameservers.length > 0) return reachable;
  return { ...own, nameservers: withoutLoopback(parseResolver(readIfPresent(BEHIND_SYSTEMD))).nameservers };
}

/** Follows the host's file, which changes as the host moves between networks. */
export function hostUpstreams(): () => readonly Upstream[] {
  let known = { atMs: -Infinity, servers: [] as Upstream[] };
  return () => {
    if (performance.now() - known.atMs > REREAD_AFTER_MS) {
      const addresses = hostResolver().nameservers.filter((address) => isIP(address));
      known = { atMs: performance.now(), servers: addresses.map((address) => ({ address, port: DNS_PORT })) };
    }
    return known.servers;
  };
}

export function readIfPresent(path: string): string {
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}
