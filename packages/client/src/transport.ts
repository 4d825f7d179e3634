import { readFile } from "node:fs/promises";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { createSecureContext } from "node:tls";
import { isJsonObject, StatusError } from "@reddwarf/core";
import { WebSocket } from "ws";
import type { ClientConfig } from "./kubeconfig";

const SILENCE_MS_MAX = 30_000;
const CONNECTIONS_MAX = 64;
const TOKEN_REREAD_MS = 60_000;
const JSON_TYPE = "application/json";
const CLOSED = "the client is closed";
/** Any certificate in a kubeconfig is trusted, not only one that signed itself. */
const TRUST_AS_KUBECTL = { allowPartialTrustChain: true };

/** The connections to one API server, under one identity. */
export class Transport {
  private readonly server: URL;
  private readonly pathPrefix: string;
  private readonly protocol: typeof http | typeof https;
  private readonly tls: https.AgentOptions;
  private readonly agent: http.Agent;
  private readonly headers: Record<string, string>;
  private readonly inFlight = new Set<http.ClientRequest>();
  private readonly tokenTimer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(config: ClientConfig, userAgent: string) {
    const { ca, cert, key, token, tokenFile } = config;
    this.server = new URL(config.server);
    this.pathPrefix = this.server.pathname.replace(/\/$/, "");
    this.protocol = this.server.protocol === "http:" ? http : https;
    // One context for all connections: the agent would otherwise put the PEM text in each request's pool key.
    const secureContext = createSecureContext({ ca, cert, key, ...TRUST_AS_KUBECTL });
    this.tls = {
      secureContext,
      servername: config.serverName,
      rejectUnauthorized: !config.insecureSkipVerify,
    };
    this.agent = new this.protocol.Agent({
      ...this.tls,
      keepAlive: true,
      maxSockets: CONNECTIONS_MAX,
      timeout: SILENCE_MS_MAX,
    });
    this.headers = {
      accept: JSON_TYPE,
      "user-agent": userAgent,
      ...(token && { authorization: `Bearer ${token}` }),
    };
    if (tokenFile)
      this.tokenTimer = setInterval(() => void this.rereadToken(tokenFile), TOKEN_REREAD_MS).unref();
  }

  /** A pod's token is replaced long before it expires, so after a failed read the old one still serves. */
  private async rereadToken(path: string): Promise<void> {
    const token = (await readFile(path, "utf8").catch(() => "")).trim();
    if (token) this.headers.authorization = `Bearer ${token}`;
  }

  /** Resolves with the answer's JSON, or rejects with a StatusError or the connection's error. */
  request(method: string, path: string, body?: unknown, contentType = JSON_TYPE): Promise<unknown> {
    if (body === undefined) return this.send(method, path, this.headers);
    const payload = JSON.stringify(body);
    const headers = {
      ...this.headers,
      "content-type": contentType,
      "content-length": Buffer.byteLength(payload),
    };
    return this.send(method, path, headers, payload);
  }

  /** A GET of JSON in another form than the usual. */
  read(path: string, accept = JSON_TYPE): Promise<unknown> {
    return this.send("GET", path, { ...this.headers, accept });
  }

  /** For the list before a watch, whose connection would then sit idle beside the watch's own. */
  readAndHangUp(path: string, accept = JSON_TYPE): Promise<unknown> {
    return this.send("GET", path, { ...this.headers, accept, connection: "close" });
  }

  private send(
    method: string,
    path: string,
    headers: http.OutgoingHttpHeaders,
    payload?: string,
  ): Promise<unknown> {
    if (this.closed) return Promise.reject(new Error(CLOSED));
    return new Promise((resolve, reject) => {
      const host = this.server.hostname.replace(/^\[|\]$/g, "");
      const options = {
        host,
        port: this.server.port,
        method,
        path: this.pathPrefix + path,
        headers,
        agent: this.agent,
      };
      const request = this.protocol.request(options, (response) => {
        resolve(readAnswer(response));
      });
      request.on("timeout", () =>
        request.destroy(new Error(`${this.server.origin} did not answer ${method} ${path}`)),
      );
      this.inFlight.add(request);
      request.on("close", () => this.inFlight.delete(request));
      request.on("error", reject).end(payload);
    });
  }

  openSocket(path: string, accept = JSON_TYPE): WebSocket {
    const { origin } = this.server;
    const options = {
      ...this.tls,
      origin,
      headers: { ...this.headers, accept },
      handshakeTimeout: SILENCE_MS_MAX,
      perMessageDeflate: false,
    };
    return new WebSocket(origin + this.pathPrefix + path, options);
  }

  /** Fails the requests in flight, and all later ones. */
  close(): void {
    this.closed = true;
    clearInterval(this.tokenTimer);
    // The agent alone would go on with those that are waiting for a connection.
    for (const request of this.inFlight) request.destroy(new Error(CLOSED));
    this.agent.destroy();
  }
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
