// The routes of an illumos host to the pods of other nodes.
import { Ipv4Range } from "@reddwarf/core";
import { isWithin, type Peer } from "../../../services/forwarder";
import { ipadm, route } from "../commands";
import type { Ledger } from "./ledger";

/** Resolves with why not, by node name, for those that get no route. */
export async function setRoutes(ledger: Ledger, peers: readonly Peer[]): Promise<Map<string, string>> {
  const earlier = ledger.made.routes;
  const problems = new Map<string, string>();
  if (peers.length + earlier.length === 0) return problems;
  const [present, addresses] = await Promise.all([route.list(), ipadm.addresses()]);
  const foreign = present.filter((each) => !includes(earlier, each));
  const wanted = new Map<string, route.Route>();
  for (const peer of peers) {
    const range = peer.range.toString();
    // Its agent shares this host.
    if (addresses.some(({ cidr }) => ipadm.addressIn(cidr) === peer.address)) continue;
    const obstacle = obstacleTo(peer, addresses);
    const isRoutedByHand = !obstacle?.isOverlap && foreign.some((each) => each.range === range);
    if (isRoutedByHand) continue;
    if (obstacle) problems.set(peer.name, obstacle.why);
    else wanted.set(peer.name, { range, gateway: peer.address });
  }

  const routes = [...wanted.values()];
  const stale = earlier.filter((each) => !includes(routes, each));
  const missing = [...wanted].filter(([, each]) => !includes(present, each));
  if (stale.length + missing.length === 0) return problems;
  ledger.note({ routes: [...stale, ...routes] });
  for (const each of stale) await route.remove(each);
  ledger.note({ routes });
  // One route that the kernel refuses must not hold up the others.
  for (const [name, each] of missing)
    await route.ensure(each).catch((error: unknown) => problems.set(name, String(error)));
  return problems;
}

function obstacleTo({ address, range }: Peer, addresses: readonly ipadm.Address[]) {
  const pods = range.toString();
  const covered = addresses.find(({ cidr }) => Ipv4Range.parse(cidr)?.overlaps(range));
  if (covered)
    return { isOverlap: true, why: `its pod range ${pods} overlaps ${covered.cidr} on ${covered.object}` };
  if (addresses.some(({ cidr }) => isWithin(address, Ipv4Range.parse(cidr)))) return undefined;
  const why = `its address ${address} is on no link of this host, so a router must carry ${pods}`;
  return { isOverlap: false, why };
}

const includes = (routes: readonly route.Route[], one: route.Route) =>
  routes.some((each) => route.isSame(each, one));
