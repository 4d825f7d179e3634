import { createServer, type Server } from "node:http";
import { listen } from "./listen";
import type { Metrics } from "./metrics";

export interface HealthOptions {
  readonly host: string;
  readonly port: number;
  readonly metrics: Metrics;
  readonly isReady: () => boolean;
}

const TIMEOUTS = { headersTimeout: 10_000, requestTimeout: 10_000 };
/** Anyone who can reach the port could otherwise use up the daemon's file descriptors. */
const CONNECTIONS_MAX = 256;

/** Serves /healthz, /readyz and /metrics over plain HTTP. */
export async function serveHealth({ host, port, metrics, isReady }: HealthOptions): Promise<Server> {
  const server = createServer(TIMEOUTS, (request, response) => {
    const answer = (code: number, text: string, contentType = "text/plain") =>
      response.writeHead(code, { "content-type": contentType }).end(text);
    const [path] = (request.url ?? "").split("?");
    if (path === "/healthz") answer(200, "ok");
    else if (path === "/readyz") answer(isReady() ? 200 : 503, isReady() ? "ok" : "not ready");
    else if (path !== "/metrics") answer(404, "try /healthz, /readyz or /metrics");
    else {
      metrics.render().then(
        ({ text, contentType }) => answer(200, text, contentType),
        (error: unknown) => answer(500, String(error)),
      );
    }
  });
  server.maxConnections = CONNECTIONS_MAX;
  await listen(server, host, port);
  return server;
}
