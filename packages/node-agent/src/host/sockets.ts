import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";

/** The signal ends the attempt, and has no hold on the connection. */
export async function connectTo(host: string, port: number, signal: AbortSignal): Promise<Duplex> {
  const socket = connect({ host, port, allowHalfOpen: true });
  try {
    await once(socket, "connect", { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
