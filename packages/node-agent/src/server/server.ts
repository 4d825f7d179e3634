import { once, setMaxListeners } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, type Server } from "node:https";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import type { SecureContextOptions } from "node:tls";
import { aborted, type Client, pause } from "@reddwarf/client";
import {
  createKeyPair,
  type DaemonContext,
  daysUntilExpiry,
  type KeyPair,
  listen,
  responseToUpgrade,
} from "@reddwarf/daemon";
import { readRecord, writeRecord } from "../host/records";
import type { PodManager } from "../pods/manager";
import { UsageMeter } from "../stats/meter";
import { Doorkeeper, isApiServer, type NodeRight } from "./authorization";
import { containerLogs } from "./container-logs";
import { portForwardRoute } from "./port-forward";
import { attachRoute, execRoute } from "./remote-command";
import { HttpError, type Route, type Served } from "./route";
import { metricsRoute, statsRoute } from "./stats";

const READ: NodeRight = { verb: "get", subresource: "proxy" };
/** Whatever the method, since a WebSocket begins with a GET. */
const ENTER: NodeRight = { verb: "create", subresource: "proxy" };

/** The kubelet's routes, by the first part of their path, and the right that each takes. */
const ROUTES = new Map<string, { right: NodeRight; route: Route }>([
  ["containerLogs", { right: READ, route: containerLogs }],
  ["exec", { right: ENTER, route: execRoute }],
  ["attach", { right: ENTER, route: attachRoute }],
  ["portForward", { right: ENTER, route: portForwardRoute }],
  ["stats", { right: { verb: "get", subresource: "stats" }, route: statsRoute }],
  ["metrics", { right: { verb: "get", subresource: "metrics" }, route: metricsRoute }],
]);

const KEEP_ALIVE_MS = 30_000;
/** The API server takes 16 KiB of headers, and encoding a command afresh can make it three times as long. */
const HEADER_BYTES_MAX = 64 * 1024;
const CERTIFICATE_DAYS = 3650;
const DAY_MS = 86_400_000;

interface ServerOptions {
  readonly directory: string;
  readonly nodeName: string;
  readonly host: string;
  readonly port: number;
  /** Client certificates that this signed name a caller. */
  readonly clientCa: string | undefined;
  /** For asking the API server about callers. */
  readonly client: Client;
  /** An API server has called to say where it is now. */
  readonly onServerMoved: (url: string) => void;
}

/** The agent's HTTPS port, which the API server calls. */
export class AgentServer {
  readonly stopped: Promise<void>;
  private readonly doorkeeper: Doorkeeper;
  private served: Served | undefined;
  private signedCertificate: string | undefined;

  private constructor(
    private readonly server: Server,
    readonly port: number,
    private readonly ownCertificate: string,
    private readonly options: ServerOptions,
    private readonly context: DaemonContext,
  ) {
    this.doorkeeper = new Doorkeeper(options.client, options.nodeName);
    // The server itself forgets a connection once it is upgraded.
    const upgraded = new Set<Duplex>();
    server.on("secureConnection", (socket) => socket.disableRenegotiation());
    server.on("request", (request, response) => void this.answer(request, response));
    server.on("upgrade", (request: IncomingMessage, socket: Duplex, head: Buffer) => {
      upgraded.add(socket.once("close", () => upgraded.delete(socket)));
      void this.answer(request, responseToUpgrade(request), head);
    });
    this.stopped = aborted(context.signal).then(async () => {
      server.close().closeAllConnections();
      // Awaited, since it is a connection's close that ends its command.
      const closings = [...upgraded].map(
        (socket) => new Promise((closed) => socket.destroy().on("close", closed)),
      );
      await Promise.all([once(server, "close"), ...closings]);
    });
  }

  static async listen(options: ServerOptions, context: DaemonContext): Promise<AgentServer> {
    const pair = await servingKeyPair(options);
    const server = createServer({
      ...secureContextOf(pair, options),
      requestCert: true,
      rejectUnauthorized: false,
      keepAlive: true,
      keepAliveInitialDelay: KEEP_ALIVE_MS,
      maxHeaderSize: HEADER_BYTES_MAX,
    });
    const port = await listen(server, options.host, options.port);
    return new AgentServer(server, port, pair.cert, options, context);
  }

  serve(pods: PodManager): void {
    this.served = { pods, meter: new UsageMeter(this.options.nodeName, () => pods.list()) };
  }

  get certificate(): string {
    return this.signedCertificate ?? this.ownCertificate;
  }

  /** New connections get this certificate. */
  present(pair: KeyPair): void {
    this.server.setSecureContext(secureContextOf(pair, this.options));
    this.signedCertificate = pair.cert;
  }

  /** Resolves when a new start would replace the one that it began with, or the signal has fired. */
  async certificateDue(): Promise<void> {
    const { signal } = this.context;
    while (!signal.aborted && isFresh(this.ownCertificate)) await pause(DAY_MS, signal);
  }

  /** The API can't be asked about this caller, since the agent may have lost it. */
  private noteMove(request: IncomingMessage, url: string): void {
    if (!isApiServer(request)) throw new HttpError(403, "only an API server can say where it is");
    if (!url.startsWith("https://") || !URL.canParse(url))
      throw new HttpError(400, "url must be an https:// URL");
    this.options.onServerMoved(new URL(url).href.replace(/\/$/, ""));
  }

  private async answer(
    request: IncomingMessage,
    response: ServerResponse,
    upgradeHead?: Buffer,
  ): Promise<void> {
    const { logger } = this.context;
    const left = new AbortController();
    // Each connection of a port forward listens to it.
    setMaxListeners(0, left.signal);
    response.on("close", () => left.abort());
    const [path = "", search] = (request.url ?? "").split(/\?(.*)/s);
    try {
      const query = new URLSearchParams(search);
      if (request.method === "PUT" && path === "/apiServer") {
        this.noteMove(request, query.get("url") ?? "");
        response.writeHead(204).end();
        return;
      }
      const [, name = "", ...segments] = path.split("/");
      const { right = READ, route } = ROUTES.get(name) ?? {};
      await this.doorkeeper.admit(request, right);
      if (!route) throw new HttpError(404, `there is no route ${path}`);
      if (!this.served) throw new HttpError(503, "the agent is starting");
      await route({
        ...this.served,
        request,
        response,
        upgradeHead,
        segments,
        query,
        logger,
        signal: left.signal,
      });
    } catch (error) {
      if (left.signal.aborted) return;
      const code = error instanceof HttpError ? error.code : 500;
      if (code === 500) logger.error({ err: error, path }, "a request failed");
      if (response.headersSent) response.destroy();
      else response.writeHead(code, { "content-type": "text/plain" }).end(`${(error as Error).message}\n`);
    }
  }
}

function secureContextOf(pair: KeyPair, { clientCa }: ServerOptions): SecureContextOptions {
  // An empty list, since no list would mean every public authority.
  return { ...pair, ca: clientCa ?? [] };
}

const isFresh = (cert: string) => daysUntilExpiry(cert) > CERTIFICATE_DAYS / 2;

/** Signed by itself: the API server trusts the very certificate that the Node publishes. */
async function servingKeyPair({ directory, nodeName }: ServerOptions): Promise<KeyPair> {
  const path = join(directory, "serving-certificate.json");
  const stored = readRecord(path) as KeyPair | undefined;
  if (stored && isFresh(stored.cert)) return stored;
  const pair = await createKeyPair({
    usage: "server",
    commonName: "reddwarf-agent",
    hosts: [nodeName],
    lifetimeDays: CERTIFICATE_DAYS,
  });
  writeRecord(path, pair);
  return pair;
}
