import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { connect, isIPv6 } from "node:net";
import { Allowance } from "./allowance";
import type { Upstream } from "./flags";
import { framed, messagesIn } from "./frames";
import { RCODES } from "./resolve";
import { isReplyTo, type Query, rcodeOf, type Transport } from "./wire";

/** A second server is tried well within the five seconds that resolvers wait. */
const PATIENCE_MS = 2000;
const WAITING_MAX = { each: 256, total: 1024 };
const FAILURES: readonly number[] = [RCODES.SERVFAIL, RCODES.REFUSED];

type Exchange = (
  server: Upstream,
  message: Buffer,
  accepts: (reply: Buffer) => boolean,
  signal: AbortSignal,
) => Promise<Buffer | undefined>;

/** Asks other servers, one after another. It keeps no cache. */
export class Forwarder {
  private readonly allowance = new Allowance(WAITING_MAX);
  private readonly inFlight = new Map<string, Promise<Buffer | undefined>>();
  private lastGood: string | undefined;

  constructor(
    private readonly servers: () => readonly Upstream[],
    private readonly patienceMs = PATIENCE_MS,
  ) {}

  /**
   * Undefined if no server replies, or too many queries wait. Equal queries share one exchange, so one that
   * a server sends back to us waits for itself, and goes round no further.
   */
  ask(query: Query, transport: Transport, client: string): Promise<Buffer | undefined> {
    const key = transport + query.bytes.toString("latin1", 2);
    return this.allowance.spend(client, () => {
      const reply =
        this.inFlight.get(key) ?? this.askInTurn(query, transport).finally(() => this.inFlight.delete(key));
      this.inFlight.set(key, reply);
      return reply;
    });
  }

  private async askInTurn(query: Query, transport: Transport): Promise<Buffer | undefined> {
    const isPreferred = (server: Upstream) => Number(labelOf(server) === this.lastGood);
    let failure: Buffer | undefined;
    for (const server of this.servers().toSorted((left, right) => isPreferred(right) - isPreferred(left))) {
      const reply = await this.askOne(server, query, transport === "udp" ? overUdp : overTcp);
      if (reply && !FAILURES.includes(rcodeOf(reply))) {
        this.lastGood = labelOf(server);
        return reply;
      }
      failure ??= reply;
    }
    return failure;
  }

  /** Each exchange has a random id and a socket of its own, so a forged reply must guess both. */
  private async askOne(server: Upstream, query: Query, exchange: Exchange): Promise<Buffer | undefined> {
    const [id, message] = [randomInt(0x10000), Buffer.from(query.bytes)];
    message.writeUInt16BE(id);
    const done = new AbortController();
    const timer = setTimeout(() => done.abort(), this.patienceMs);
    try {
      return await exchange(server, message, (reply) => isReplyTo(query, id, reply), done.signal);
    } catch {
      return undefined;
    } finally {
      clearTimeout(timer);
      done.abort();
    }
  }
}

const labelOf = ({ address, port }: Upstream) => `${address} ${port}`;

/** A connected socket takes datagrams from that server alone. */
const overUdp: Exchange = ({ address, port }, message, accepts, signal) =>
  new Promise((resolve, reject) => {
    const socket = createSocket({ type: isIPv6(address) ? "udp6" : "udp4", signal });
    socket.on("error", reject).on("close", () => resolve(undefined));
    socket.on("message", (reply) => {
      if (accepts(reply)) resolve(reply);
    });
    socket.on("connect", () => socket.send(message)).connect(port, address);
  });

const overTcp: Exchange = async ({ address, port }, message, accepts, signal) => {
  const socket = connect({ host: address, port, signal }).on("error", () => socket.destroy());
  socket.write(framed(message));
  for await (const reply of messagesIn(socket)) if (accepts(reply)) return reply;
  return undefined;
};
