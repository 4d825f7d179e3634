import { createSocket } from "node:dgram";
import { once } from "node:events";
import { isIPv6 } from "node:net";

/** The address from which this host would reach another. Rejects if it has no route there. */
export async function addressTowards(address: string): Promise<string> {
  // Connecting a datagram socket sends nothing. It only asks the kernel for the route.
  const socket = createSocket(isIPv6(address) ? "udp6" : "udp4");
  try {
    socket.connect(443, address);
    await once(socket, "connect");
    return socket.address().address;
  } finally {
    socket.close();
  }
}

export function isWildcard(address: string): boolean {
  return address === "0.0.0.0" || address === "::";
}

export function isLoopbackUrl(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

export function httpsUrl(host: string, port: number): string {
  return `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
