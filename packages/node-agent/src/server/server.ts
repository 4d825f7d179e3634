import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, type Server } from "node:https";
import { join } from "node:path";
import { aborted } from "@reddwarf/client";
import { createKeyPair, type DaemonContext, daysUntilExpiry, type KeyPair, listen } from "@reddwarf/daemon";
import { readRecord, writeRecord } from "../host/records";
import type { PodManager } from "../pods/manager";
import { authorize } from "./authorization";
import { containerLogs } from "./container-logs";
import { HttpError, type Route } from "./route";

/** The kubelet's routes, by the first part of their path. */
const ROUTES = new Map<string, Route>([["containerLogs", containerLogs]]);

const CERTIFICATE_DAYS = 3650;

interface ServerOptions {
  readonly directory: string;
  readonly nodeName: string;
  readonly host: string;
  readonly port: number;
  /** Without it, nobody is served. */
  readonly clientCa: string | undefined;
}

/** The agent's HTTPS port, which the API server calls. */
export class AgentServer {
  readonly stopped: Promise<void>;
  private pods: PodManager | undefined;

  private constructor(
    server: Server,
    readonly port: number,
    readonly certificate: string,
    private readonly context: DaemonContext,
  ) {
    server.on("request", (request, response) => void this.answer(request, response));
    this.stopped = aborted(context.signal).then(async () => {
      server.close().closeAllConnections();
      await once(server, "close");
    });
  }

  static async listen(options: ServerOptions, context: DaemonContext): Promise<AgentServer> {
    const pair = await servingKeyPair(options);
    // An empty list, since no list would mean every public authority.
    const ca = options.clientCa ?? [];
    const server = createServer({ ...pair, ca, requestCert: true, rejectUnauthorized: false });
    return new AgentServer(server, await listen(server, options.host, options.port), pair.cert, context);
  }

  serve(pods: PodManager): void {
    this.pods = pods;
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const left = new AbortController();
    response.on("close", () => left.abort());
    try {
      authorize(request);
      const { pathname, searchParams: query } = new URL(request.url ?? "/", "https://agent");
      const [, name = "", ...segments] = pathname.split("/");
      const route = ROUTES.get(name);
      if (!route) throw new HttpError(404, `there is no route ${pathname}`);
      if (!this.pods) throw new HttpError(503, "the agent is starting");
      await route({ request, response, segments, query, pods: this.pods, signal: left.signal });
    } catch (error) {
      if (left.signal.aborted) return;
      const code = error instanceof HttpError ? error.code : 500;
      if (code === 500) this.context.logger.error({ err: error, url: request.url }, "a request failed");
      if (response.headersSent) response.destroy();
      else response.writeHead(code, { "content-type": "text/plain" }).end(`${(error as Error).message}\n`);
    }
  }
}

/** Signed by itself: the API server trusts the very certificate that the Node publishes. */
async function servingKeyPair({ directory, nodeName }: ServerOptions): Promise<KeyPair> {
  const path = join(directory, "serving-certificate.json");
  const stored = readRecord(path) as KeyPair | undefined;
  if (stored && daysUntilExpiry(stored.cert) > CERTIFICATE_DAYS / 2) return stored;
  const pair = await createKeyPair({
    usage: "server",
    commonName: "reddwarf-agent",
    hosts: [nodeName],
    lifetimeDays: CERTIFICATE_DAYS,
  });
  writeRecord(path, pair);
  return pair;
}
