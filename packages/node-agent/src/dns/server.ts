import { createSocket, type Socket as UdpSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import type { Logger } from "@reddwarf/client";
import { listen } from "@reddwarf/daemon";
import { Allowance } from "./allowance";
import { framed, messagesIn } from "./frames";
import type { Transport } from "./wire";

const CONNECTIONS_MAX = { each: 64, total: 512 };
/** For a whole query to arrive and be answered. */
const CONNECTION_PATIENCE_MS = 10_000;

/** Resolves with undefined for a message that is to be dropped. */
export type Respond = (message: Buffer, transport: Transport, client: string) => Promise<Buffer | undefined>;

export interface ServerOptions {
  readonly address: string;
  readonly port: number;
  /** Others get no reply at all. */
  readonly admits: (client: string) => boolean;
  readonly respond: Respond;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

/** Serves UDP and TCP on one port until the signal fires, or else neither. */
export async function serveDns(options: ServerOptions): Promise<void> {
  const { address, port, admits, logger, signal } = options;
  const report = (error: unknown) => logger.debug({ error: String(error) }, "a DNS query failed");
  const connections = new Set<Socket>();
  const allowance = new Allowance(CONNECTIONS_MAX);
  const tcp = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    const client = socket.on("error", report).remoteAddress;
    if (!client || !admits(client)) return void socket.destroy();
    connections.add(socket);
    void allowance
      .spend(client, () => converse(socket, client, options))
      .catch(report)
      .finally(() => connections.delete(socket.destroy()));
  });
  await listen(tcp, address, port);
  const udp = createSocket("udp4");
  const close = () => {
    udp.close();
    tcp.close();
    for (const socket of connections) socket.destroy();
  };
  try {
    await once(udp.bind(port, address), "listening", { signal });
  } catch (error) {
    close();
    throw error;
  }
  signal.addEventListener("abort", close, { once: true });
  tcp.on("error", report);
  answerDatagrams(udp.on("error", report), options, report);
}

function answerDatagrams(
  udp: UdpSocket,
  { admits, respond }: ServerOptions,
  report: (error: unknown) => void,
): void {
  udp.on("message", (message, { address, port }) => {
    if (!admits(address)) return;
    respond(message, "udp", address)
      .then((reply) => {
        if (reply) udp.send(reply, port, address);
      })
      .catch(report);
  });
}

/** One query at a time, so that a client which reads no replies can't pile them up. */
async function converse(socket: Socket, client: string, { respond }: ServerOptions): Promise<void> {
  const deadline = setTimeout(() => socket.destroy(), CONNECTION_PATIENCE_MS);
  try {
    for await (const message of messagesIn(socket)) {
      const reply = await respond(message, "tcp", client);
      if (!reply) return;
      await new Promise((resolve) => socket.write(framed(reply), resolve));
      deadline.refresh();
    }
  } finally {
    clearTimeout(deadline);
  }
}
