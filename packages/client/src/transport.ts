import { readFile } from "node:fs/promises";
import type { ClientRequest, IncomingMessage } from "node:http";
import { isJsonObject, StatusError } from "@reddwarf/core";
import { WebSocket } from "ws";
import { type Call, Connections, SILENCE_MS_MAX } from "./connections";
import { Failover } from "./failover";
import type { ClientConfig } from "./kubeconfig";

const TOKEN_REREAD_MS = 60_000;
const JSON_TYPE = "application/json";
const CLOSED = "the client is closed";

/** The way to a cluster's API servers, under one identity. It uses one at a time. */
export class Transport {
  private config: ClientConfig;
  /** To the server in use, once there is a request. */
  private connections: Connections | undefined;
  /** By server. Apart from the others, which may all be taken by requests that hang. */
  private readonly probes = new Map<string, Connections>();
  private readonly headers: Record<string, string>;
  private readonly inFlight = new Set<ClientRequest>();
  private readonly sockets = new Set<WebSocket>();
  private readonly tokenTimer: NodeJS.Timeout | undefined;
  private readonly unsubscribe: (() => void) | undefined;
  private closed = false;
  private readonly failover: Failover = new Failover({
    probe: (server, signal) => this.probe(server, signal),
    isWaiting: () => this.inFlight.size + this.sockets.size > 0,
    onLeave: () => {
      this.hangUp("the API server stopped answering, so another is now in use");
      this.endWatches();
    },
  });

  constructor(config: ClientConfig, userAgent: string) {
    this.config = config.live?.current ?? config;
    this.headers = { accept: JSON_TYPE, "user-agent": userAgent };
    this.adopt(this.config);
    this.connections = this.connect();
    this.unsubscribe = config.live?.subscribe((changed) => this.adopt(changed));
    const { tokenFile } = config;
    if (tokenFile)
      this.tokenTimer = setInterval(() => void this.rereadToken(tokenFile), TOKEN_REREAD_MS).unref();
  }

  /** The URL of the server in use. */
  get server(): string {
    return this.failover.current;
  }

  /** Resolves with the answer's JSON, or rejects with a StatusError or the connection's error. */
  request(
    method: string,
    path: string,
    body?: unknown,
    contentType = JSON_TYPE,
    accept = JSON_TYPE,
  ): Promise<unknown> {
    if (body === undefined) return this.send({ method, path, headers: { ...this.headers, accept } });
    const payload = JSON.stringify(body);
    const headers = {
      ...this.headers,
      accept,
      "content-type": contentType,
      "content-length": Buffer.byteLength(payload),
    };
    return this.send({ method, path, headers, payload });
  }

  /** A GET of JSON in another form than the usual. */
  read(path: string, accept = JSON_TYPE): Promise<unknown> {
    return this.request("GET", path, undefined, undefined, accept);
  }

  /** For the list before a watch, whose connection would then sit idle beside the watch's own. */
  readAndHangUp(path: string, accept = JSON_TYPE): Promise<unknown> {
    return this.send({ method: "GET", path, headers: { ...this.headers, accept, connection: "close" } });
  }

  /** The socket is closed when its server is left, or its certificate replaced. */
  openSocket(path: string, accept = JSON_TYPE): WebSocket {
    const { server } = this;
    const connections = this.connect();
    const socket = new WebSocket(connections.urlOf(path), {
      ...connections.tls,
      origin: connections.origin,
      headers: { ...this.headers, accept },
      handshakeTimeout: SILENCE_MS_MAX,
      perMessageDeflate: false,
    });
    this.sockets.add(socket);
    return socket
      .on("close", () => this.sockets.delete(socket))
      .on("error", () => void this.failover.suspect(server));
  }

  /** Fails the requests in flight, and all later ones. */
  close(): void {
    this.closed = true;
    clearInterval(this.tokenTimer);
    this.unsubscribe?.();
    this.failover.close();
    this.hangUp(CLOSED);
  }

  private async send(call: Call): Promise<unknown> {
    for (let tries = 1; ; tries++) {
      if (this.closed) throw new Error(CLOSED);
      const { server, failover } = this;
      const progress = { mayHaveArrived: false };
      try {
        const answer = await this.attempt(call, () => (progress.mayHaveArrived = true));
        failover.heard();
        return answer;
      } catch (error) {
        if (error instanceof StatusError && error.code !== 503) throw error;
        const hasMoved = failover.suspect(server);
        const isSafe = call.method === "GET" || !progress.mayHaveArrived || wasTurnedAway(error);
        if (!isSafe || tries >= failover.size || !(await hasMoved)) throw error;
      }
    }
  }

  private attempt(call: Call, onConnected: () => void): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const request = this.connect().request(call, onConnected);
      this.inFlight.add(request);
      request
        .on("response", (response) => resolve(readAnswer(response)))
        .on("close", () => this.inFlight.delete(request))
        .on("error", reject);
    });
  }

  private connect(): Connections {
    return (this.connections ??= new Connections(this.server, this.config));
  }

  /** A refusal of the credentials would be the same everywhere, so it counts as ready. */
  private probe(server: string, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const connections = this.probes.get(server) ?? new Connections(server, this.config);
      this.probes.set(server, connections);
      const request = connections.request({ method: "GET", path: "/readyz", headers: this.headers });
      const giveUp = () => request.destroy();
      signal.addEventListener("abort", giveUp);
      request.on("error", reject).on("response", (response) => {
        signal.removeEventListener("abort", giveUp);
        if ((response.resume().statusCode ?? 0) < 500) resolve();
        else reject(new Error(`${server} is not ready`));
      });
    });
  }

  private adopt(config: ClientConfig): void {
    const before = this.config;
    this.config = config;
    if (config.token) this.headers.authorization = `Bearer ${config.token}`;
    if (config.cert !== before.cert || config.ca !== before.ca) {
      for (const connections of [this.connections, ...this.probes.values()]) connections?.retire();
      this.connections = undefined;
      this.probes.clear();
      this.endWatches();
    }
    this.failover.use([config.server, ...(config.otherServers ?? [])]);
  }

  private hangUp(reason: string): void {
    // The agent alone would go on with those that are waiting for a connection.
    for (const request of this.inFlight) request.destroy(new Error(reason));
    for (const connections of [this.connections, ...this.probes.values()]) connections?.close();
    this.connections = undefined;
    this.probes.clear();
  }

  private endWatches(): void {
    for (const socket of this.sockets) socket.terminate();
  }

  /** A pod's token is replaced long before it expires, so after a failed read the old one still serves. */
  private async rereadToken(path: string): Promise<void> {
    const token = (await readFile(path, "utf8").catch(() => "")).trim();
    if (token) this.headers.authorization = `Bearer ${token}`;
  }
}

/** A 503 that invites a retry has changed nothing. One without may come from a server behind a proxy, which has. */
function wasTurnedAway(error: unknown): boolean {
  return error instanceof StatusError && error.details?.retryAfterSeconds !== undefined;
}

export async function readAnswer(response: IncomingMessage): Promise<unknown> {
  const text = await new Promise<string>((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on("data", (chunk: Buffer) => chunks.push(chunk));
    response.on("error", reject).on("end", () => {
      resolve(Buffer.concat(chunks).toString());
    });
  });
  const code = response.statusCode ?? 0;
  const isJson = response.headers["content-type"]?.startsWith(JSON_TYPE);
  const answer: unknown = isJson ? JSON.parse(text) : text;
  if (code >= 200 && code < 300) return answer;
  if (isJsonObject(answer) && answer.kind === "Status") throw StatusError.from({ code, ...answer });
  throw new StatusError(code, code === 404 ? "NotFound" : "", text.trim().slice(0, 500) || `HTTP ${code}`);
}
