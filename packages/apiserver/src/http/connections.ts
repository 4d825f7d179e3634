import type { Socket } from "node:net";
import type { Metrics } from "@reddwarf/daemon";
import { ANONYMOUS } from "../auth/user";

interface Connection {
  readonly socket: Socket;
  holder: string;
}

/** A TLS socket and the one under it have no public link but this. */
const endsOf = ({ remoteAddress, remotePort, localAddress }: Socket) =>
  [remoteAddress, remotePort, localAddress].join(" ");

/**
 * The open connections, by user. At the limit a new one is still accepted, since it may be a daemon's, and
 * whoever has the most loses their oldest. All that have shown no credentials count as one user's.
 */
export class Connections {
  private readonly byEnds = new Map<string, Connection>();
  private readonly bySecureSocket = new WeakMap<Socket, Connection>();
  private readonly byHolder = new Map<string, Set<Connection>>();
  private count = 0;
  private readonly countEvicted: () => void;

  constructor(
    private readonly max: number,
    metrics: Metrics,
  ) {
    metrics.gauge("reddwarf_apiserver_connections", "Open connections.", () => this.count);
    this.countEvicted = metrics.counter(
      "reddwarf_apiserver_connections_evicted_total",
      "Connections closed to stay within --max-connections.",
    );
  }

  accepted(socket: Socket): void {
    if (this.count >= this.max) this.evict();
    const connection = { socket, holder: ANONYMOUS.username };
    const ends = endsOf(socket);
    this.byEnds.set(ends, connection);
    this.file(connection);
    socket.once("close", () => {
      if (this.byEnds.get(ends) === connection) this.byEnds.delete(ends);
      this.unfile(connection);
    });
  }

  secured(socket: Socket): void {
    const connection = this.byEnds.get(endsOf(socket));
    if (connection) this.bySecureSocket.set(socket, connection);
  }

  usedBy(secureSocket: Socket, username: string): void {
    const connection = this.bySecureSocket.get(secureSocket);
    if (!connection || connection.holder === username || !this.unfile(connection)) return;
    connection.holder = username;
    this.file(connection);
  }

  destroyAll(): void {
    for (const held of this.byHolder.values()) for (const { socket } of held) socket.destroy();
  }

  private evict(): void {
    let most = new Set<Connection>();
    for (const held of this.byHolder.values()) if (held.size > most.size) most = held;
    const [oldest] = most;
    if (!oldest) return;
    this.unfile(oldest);
    oldest.socket.destroy();
    this.countEvicted();
  }

  private file(connection: Connection): void {
    const held = this.byHolder.get(connection.holder) ?? new Set();
    this.byHolder.set(connection.holder, held.add(connection));
    this.count++;
  }

  /** False if it was gone already. */
  private unfile(connection: Connection): boolean {
    const held = this.byHolder.get(connection.holder);
    if (!held?.delete(connection)) return false;
    if (held.size === 0) this.byHolder.delete(connection.holder);
    this.count--;
    return true;
  }
}
