// Never -p: routes are temporary, as are the links.
import { Ipv4Range } from "@reddwarf/core";
import { linesOf, runUnless } from "./run";

export interface Route {
  /** Such as `10.88.1.0/24`. */
  readonly range: string;
  readonly gateway: string;
}

export const isSame = (a: Route, b: Route) => a.range === b.range && a.gateway === b.gateway;

/** Without the default route. Only -v shows masks, and the columns after the third differ between releases. */
export async function list(): Promise<Route[]> {
  return (await linesOf(["netstat", "-rnv", "-f", "inet"])).flatMap((line) => {
    const [destination = "", mask = "", gateway = ""] = line.trim().split(/\s+/);
    const [first, bits] = [destination, mask].map((text) => Ipv4Range.parse(text)?.first);
    if (first === undefined || bits === undefined) return [];
    return { range: new Ipv4Range(first, Math.clz32(~bits)).toString(), gateway };
  });
}

export function ensure(route: Route): Promise<void> {
  return runUnless(() => exists(route), ["route", "-n", "add", "-net", route.range, route.gateway]);
}

export function remove(route: Route): Promise<void> {
  const isGone = async () => !(await exists(route));
  return runUnless(isGone, ["route", "-n", "delete", "-net", route.range, route.gateway]);
}

async function exists(route: Route): Promise<boolean> {
  return (await list()).some((each) => isSame(each, route));
}
