import http from "node:http";
import https from "node:https";
import { createSecureContext } from "node:tls";
import type { ClientConfig } from "./kubeconfig";

export const SILENCE_MS_MAX = 30_000;
const CONNECTIONS_MAX = 64;
/** Any certificate in a kubeconfig is trusted, not only one that signed itself. */
const TRUST_AS_KUBECTL = { allowPartialTrustChain: true };

export interface Call {
  readonly method: string;
  readonly path: string;
  readonly headers: http.OutgoingHttpHeaders;
  readonly payload?: string;
}

/** The connections to one server, under one certificate. */
export class Connections {
  readonly tls: https.AgentOptions;
  private readonly url: URL;
  private readonly pathPrefix: string;
  private readonly protocol: typeof http | typeof https;
  private readonly agent: http.Agent;

  constructor(server: string, { ca, cert, key, serverName, insecureSkipVerify }: ClientConfig) {
    this.url = new URL(server);
    this.pathPrefix = this.url.pathname.replace(/\/$/, "");
    this.protocol = this.url.protocol === "http:" ? http : https;
    this.tls = {
      // One context for all connections: the agent would otherwise put the PEM text in each request's pool key.
      secureContext: createSecureContext({ ca, cert, key, ...TRUST_AS_KUBECTL }),
      servername: serverName,
      rejectUnauthorized: !insecureSkipVerify,
    };
    this.agent = new this.protocol.Agent({
      ...this.tls,
      keepAlive: true,
      maxSockets: CONNECTIONS_MAX,
      timeout: SILENCE_MS_MAX,
    });
  }

  get origin(): string {
    return this.url.origin;
  }

  urlOf(path: string): string {
    return this.origin + this.pathPrefix + path;
  }

  /** `onConnected` is called from when on the server may have seen the request. */
  request({ method, path, headers, payload }: Call, onConnected?: () => void): http.ClientRequest {
    const request = this.protocol.request({
      host: this.url.hostname.replace(/^\[|\]$/g, ""),
      port: this.url.port,
      method,
      path: this.pathPrefix + path,
      headers,
      agent: this.agent,
    });
    request.on("timeout", () =>
      request.destroy(new Error(`${this.origin} did not answer ${method} ${path}`)),
    );
    if (onConnected) {
      request.on("socket", (socket) => {
        if (socket.connecting)
          socket.once(this.protocol === https ? "secureConnect" : "connect", onConnected);
        else onConnected();
      });
    }
    return request.end(payload);
  }

  /** Lets the requests in flight finish, and keeps no connection after them. */
  retire(): void {
    this.agent.maxFreeSockets = 0;
    for (const socket of Object.values(this.agent.freeSockets).flat()) socket?.destroy();
  }

  close(): void {
    this.agent.destroy();
  }
}
