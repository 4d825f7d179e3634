// The routes of a Linux host to the pods of other nodes.
import { Ipv4Range } from "@reddwarf/core";
import type { Peer } from "../services/forwarder";
import type { Route } from "./host-network";
import { LINK_PREFIX, type Names } from "./names";

/** No routing daemon has this number. */
const PROTOCOL = "82";

export interface RoutePlan {
  /** For `ip -batch`. */
  readonly commands: readonly string[];
  /** By node name, why it gets no route. */
  readonly problems: ReadonlyMap<string, string>;
}

export function isOwnRoute({ protocol, metric }: Route, names: Names): boolean {
  return protocol === PROTOCOL && metric === names.metric;
}

/** `routes` are those of all tables. Only this agent's own are ever changed. */
export function planRoutes(
  routes: readonly Route[],
  { peers, clusterIps }: { peers: readonly Peer[]; clusterIps: Iterable<string> },
  names: Names,
): RoutePlan {
  const foreign = routes.filter(({ protocol }) => protocol !== PROTOCOL);
  const host = surveyHost(foreign);
  const wanted = new Map<string, string>();
  const problems = new Map<string, string>();
  for (const { name, address, range } of peers) {
    const [place, dst] = [Ipv4Range.parse(address), range.toString()];
    // Its agent shares this host, or someone has routed it by hand.
    if (!place || host.own.some((own) => own.overlaps(place)) || host.routedOn.has(dst)) continue;
    const covered = host.links.find((link) => link.range.overlaps(range));
    if (covered) {
      problems.set(name, `its pod range ${dst} overlaps ${covered.range.toString()} on ${covered.dev}`);
    } else if (host.links.some((link) => link.range.overlaps(place) && !link.dev.startsWith(LINK_PREFIX))) {
      wanted.set(dst, `via ${address}`);
    } else {
      problems.set(name, `its address ${address} is on no link of this host, so a router must carry ${dst}`);
    }
  }
  // The host looks for a route before it translates the address.
  if (!hasDefaultRoute(foreign)) for (const address of clusterIps) wanted.set(address, `dev ${names.bridge}`);

  const present = new Map(
    routes
      .filter((route) => isOwnRoute(route, names))
      .map(({ dst, gateway, dev = "" }) => [dst, gateway ? `via ${gateway}` : `dev ${dev}`]),
  );
  const tag = `proto ${PROTOCOL} metric ${names.metric}`;
  const commands = [
    ...[...present.keys()].filter((dst) => !wanted.has(dst)).map((dst) => `route delete ${dst} ${tag}`),
    ...[...wanted]
      .filter(([dst, way]) => present.get(dst) !== way)
      .map(([dst, way]) => `route replace ${dst} ${way} ${tag}`),
  ];
  return { commands, problems };
}

export function hasDefaultRoute(routes: readonly Route[]): boolean {
  return routes.some(({ dst, table }) => dst === "default" && !table);
}

function surveyHost(routes: readonly Route[]) {
  const parsed = routes.flatMap(({ dev = "", ...route }) => {
    const range = Ipv4Range.parse(route.dst);
    return range ? { ...route, dev, range } : [];
  });
  const main = parsed.filter(({ table }) => !table);
  return {
    own: parsed.filter(({ type }) => type === "local").map(({ range }) => range),
    links: main.filter(({ scope }) => scope === "link"),
    routedOn: new Set(main.filter(({ gateway }) => gateway).map(({ dst }) => dst)),
  };
}
