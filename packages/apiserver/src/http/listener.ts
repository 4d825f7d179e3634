import { constants } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { createServer, type Server } from "node:https";
import type { Socket } from "node:net";
import { setTimeout } from "node:timers/promises";
import { type KeyPair, listen, responseToUpgrade } from "@reddwarf/daemon";
import type { Connections } from "./connections";
import { Exchange } from "./exchange";

export interface ListenerOptions {
  readonly host: string;
  readonly port: number;
  readonly identity: KeyPair;
  /** Client certificates that this signed are accepted. */
  readonly clientCa: string;
  readonly connections: Connections;
  /** For a handshake, and for a request's headers. A whole request may take twice that. */
  readonly slowMsMax: number;
}

/** Longer than the 90 s for which Go's clients keep an idle connection, so that they close it first. */
const IDLE_MS_MAX = 120_000;
const DRAIN_MS_MAX = 2000;
/** Node's own, but with the quickest first, which is also Kubernetes' choice. */
const CIPHERS = `TLS_AES_128_GCM_SHA256:${constants.defaultCipherList}`;

/** The HTTPS port. Plain requests and upgrades reach one handler. */
export class Listener {
  private constructor(
    private readonly server: Server,
    readonly port: number,
    private readonly clientCa: string,
    private readonly connections: Connections,
  ) {}

  static async open(
    { host, port, identity, clientCa, connections, slowMsMax }: ListenerOptions,
    handle: (exchange: Exchange) => Promise<void>,
  ): Promise<Listener> {
    const server = createServer({
      ...identity,
      ca: clientCa,
      ciphers: CIPHERS,
      requestCert: true,
      rejectUnauthorized: false,
      keepAlive: true,
      keepAliveInitialDelay: 30_000,
      keepAliveTimeout: IDLE_MS_MAX,
      handshakeTimeout: slowMsMax,
      headersTimeout: slowMsMax,
      requestTimeout: 2 * slowMsMax,
      connectionsCheckingInterval: Math.ceil(slowMsMax / 4),
    });
    server.on("connection", (socket: Socket) => connections.accepted(socket));
    server.prependListener("secureConnection", (socket) => connections.secured(socket));
    // A renegotiation could swap the certificate whose user is remembered for the connection.
    server.on("secureConnection", (socket) => socket.disableRenegotiation());
    server.on("request", (request, response) => void handle(new Exchange(request, response)));
    server.on(
      "upgrade",
      (request: IncomingMessage, _socket, head: Buffer) =>
        void handle(new Exchange(request, responseToUpgrade(request), head)),
    );
    return new Listener(server, await listen(server, host, port), clientCa, connections);
  }

  /** For the connections to come. */
  serveWith(identity: KeyPair): void {
    this.server.setSecureContext({ ...identity, ca: this.clientCa, ciphers: CIPHERS });
  }

  /** Lets the requests in flight finish, for a short while. */
  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    const sweeper = setInterval(() => this.server.closeIdleConnections(), 20);
    await Promise.race([closed, setTimeout(DRAIN_MS_MAX, undefined, { ref: false })]);
    clearInterval(sweeper);
    this.connections.destroyAll();
  }
}
