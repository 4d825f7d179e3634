import { Ipv4Range } from "@reddwarf/core";
import { dladm, ipadm, ipnat } from "../commands";
import type { Ledger } from "./ledger";

const EVERYWHERE = new Ipv4Range(0, 0);

/** The links, other than those on an etherstub, on which the host has an address. */
export async function waysOut(): Promise<string[]> {
  const [links, vnics, addresses] = await Promise.all([dladm.links(), dladm.vnics(), ipadm.addresses()]);
  const stubs = links.filter((link) => link.kind === "etherstub").map(({ name }) => name);
  const inner = vnics.filter(({ over }) => stubs.includes(over)).map(({ name }) => name);
  return links
    .map(({ name }) => name)
    .filter((name) => !inner.includes(name) && addresses.some(({ object }) => object.startsWith(`${name}/`)));
}

/**
 * A rule can leave out only one destination, and a new rule always goes last. So these name all the destinations
 * that are not spared. The second of each pair is for what has no ports, such as ping.
 */
export function natRules(links: readonly string[], range: Ipv4Range, spared: readonly string[]): string[] {
  const holes = spared.flatMap((text) => Ipv4Range.parse(text) ?? []);
  const destinations = without(EVERYWHERE, holes).map((each) =>
    each === EVERYWHERE ? "any" : each.toString(),
  );
  return links.flatMap((link) =>
    destinations.flatMap((to) => {
      const rule = `map ${link} from ${range.toString()} to ${to} -> 0/32`;
      return [`${rule} portmap tcp/udp 10000:60000`, rule];
    }),
  );
}

/** The fewest blocks that hold the rest. */
function without(block: Ipv4Range, holes: readonly Ipv4Range[]): Ipv4Range[] {
  const inside = holes.filter((hole) => hole.overlaps(block));
  if (inside.length === 0) return [block];
  if (inside.some((hole) => hole.size >= block.size)) return [];
  return [block.first, block.last].flatMap((end) =>
    without(new Ipv4Range(end, block.prefixLength + 1), inside),
  );
}

/** New rules go in before old ones go out, so that no packet leaves untranslated in between. */
export async function setNatRules(ledger: Ledger, rules: readonly string[]): Promise<void> {
  const earlier = ledger.made.rules;
  const loaded = new Set((await ipnat.rules()).map(ipnat.gistOf));
  const isLoaded = (rule: string) => loaded.has(ipnat.gistOf(rule));
  const wanted = new Set(rules);
  const missing = rules.filter((rule) => !isLoaded(rule));
  const stale = earlier.filter((rule) => !wanted.has(rule));
  if (missing.length + stale.length === 0) return;
  const all = [...new Set([...earlier, ...missing])];
  ledger.note({ rules: all });
  if (missing.length > 0) await ipnat.add(missing);
  // Backwards, so that a failure never leaves the second of a pair to go before a new first.
  if (stale.length > 0) await ipnat.remove(stale.toReversed());
  ledger.note({ rules: all.filter((rule) => wanted.has(rule)) });
}
