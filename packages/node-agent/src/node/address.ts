import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { UserError } from "@reddwarf/daemon";

const WILDCARDS = ["0.0.0.0", "::"];

/** The node's address: the one that it binds, or else the one from which it reaches the API server. */
export async function nodeAddress(server: string, bind: string | undefined): Promise<string> {
  if (bind && !WILDCARDS.includes(bind)) return (await resolve(bind)).address;
  const { address, family } = await resolve(new URL(server).hostname.replace(/^\[|\]$/g, ""));
  // Connecting a datagram socket sends nothing. It only asks the kernel for the route.
  const socket = createSocket(family === 6 ? "udp6" : "udp4");
  try {
    socket.connect(443, address);
    await once(socket, "connect");
    return socket.address().address;
  } finally {
    socket.close();
  }
}

function resolve(host: string): Promise<{ address: string; family: number }> {
  return lookup(host, { verbatim: false }).catch(() => {
    throw new UserError(`cannot find the address of ${host}`);
  });
}
