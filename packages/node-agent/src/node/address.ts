import { lookup } from "node:dns/promises";
import type { ClientConfig } from "@reddwarf/client";
import { addressTowards, isLoopbackUrl, isWildcard, nextRound, serversOf, UserError } from "@reddwarf/daemon";

const LOOK_INTERVAL_MS = 2000;

/** The node's address: the one that it binds, or else the one from which it reaches the API servers. */
export async function nodeAddress(config: ClientConfig, bind: string | undefined): Promise<string> {
  if (bind && !isWildcard(bind)) return resolve(bind);
  const servers = serversOf(config.live?.current ?? config);
  // Other hosts could do nothing with the loopback.
  const remote = servers.filter((url) => !isLoopbackUrl(url));
  let failure: unknown;
  for (const url of [...remote, ...servers.filter(isLoopbackUrl)]) {
    try {
      return await addressTowards(await resolve(new URL(url).hostname.replace(/^\[|\]$/g, "")));
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

/** Resolves when the node has another address, or the signal has fired. To have none for a while is no change. */
export async function addressChanged(
  address: string,
  { config, bind }: { config: ClientConfig; bind: string | undefined },
  signal: AbortSignal,
): Promise<void> {
  while (await nextRound(LOOK_INTERVAL_MS, signal)) {
    const now = await nodeAddress(config, bind).catch(() => address);
    if (now !== address && !now.startsWith("127.")) return;
  }
}

async function resolve(host: string): Promise<string> {
  const { address } = await lookup(host, { verbatim: false }).catch(() => {
    throw new UserError(`cannot find the address of ${host}`);
  });
  return address;
}
