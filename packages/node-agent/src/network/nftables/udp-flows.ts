// The kernel sends a UDP flow where its first packet went, for as long as packets keep coming.
import { runTool } from "../../host/programs";
import { type Frontend, frontendKey, isLoopback, ownAddresses } from "../../services/forwarder";

type Frontends = ReadonlyMap<string, Frontend | undefined>;

/** Where a client sends to, and from where the answers really come. */
const FLOW = /dst=(\S+) sport=\d+ dport=(\d+) .*?src=(\S+) dst=\S+ sport=(\d+)/g;

/** Makes the kernel forget the flows that no longer lead where these frontends do. */
export async function forgetStaleFlows(changed: Frontends, all: Frontends): Promise<void> {
  const listing = await runTool(["conntrack", "--dump", "--family", "ipv4", "--proto", "udp"]);
  for (const filter of staleFlows(listing, { changed, all }, ownAddresses())) {
    // It fails if they have ended by themselves.
    await runTool(["conntrack", "--delete", "--proto", "udp", ...filter]).catch(() => undefined);
  }
}

/** As arguments of conntrack. */
export function staleFlows(
  listing: string,
  { changed, all }: { changed: Frontends; all: Frontends },
  own: readonly string[],
): string[][] {
  const stale = new Map<string, string[]>();
  for (const [, address = "", port = "", realAddress = "", realPort = ""] of listing.matchAll(FLOW)) {
    const isOwn = own.includes(address) && !isLoopback(address);
    const keys = [address, ...(isOwn ? [undefined] : [])].map((each) =>
      frontendKey({ protocol: "UDP", address: each, port: Number(port) }),
    );
    if (!keys.some((key) => changed.has(key))) continue;
    const frontend = keys.map((key) => all.get(key)).find(Boolean);
    const rightful = frontend
      ? [...frontend.backends, ...(frontend.localBackends ?? [])]
      : [{ address, port: Number(port) }];
    if (rightful.some((backend) => backend.address === realAddress && backend.port === Number(realPort)))
      continue;
    const filter = [
      "--orig-dst",
      address,
      "--orig-port-dst",
      port,
      "--reply-src",
      realAddress,
      "--reply-port-src",
      realPort,
    ];
    stale.set(filter.join(), filter);
  }
  return [...stale.values()];
}
