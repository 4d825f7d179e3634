import { createServer } from "node:http";
import { connect } from "./connect";
import type { ControllerContext } from "./controller";
import type { ClientConfig } from "./kubeconfig";
import { whileLeader } from "./leader/election";
import { jsonLogger, type Logger } from "./logger";
import { findConfig } from "./surroundings";
import type { WatchSet } from "./watch-set";
import { aborted } from "./work-queue";

export interface Operator {
  /** Names its Lease, its Events and the fields that it applies. */
  readonly name: string;
  /** Each runs until the context's signal fires. They start afresh with each term as leader. */
  readonly controllers: readonly ((context: ControllerContext) => Promise<void>)[];
  /** Unless given, what `findConfig` finds. */
  readonly config?: ClientConfig;
  /** Unless given, those in `WATCH_NAMESPACES`, with commas between them. Without any, the whole cluster. */
  readonly namespaces?: readonly string[];
  /** Where its Lease is. Unless given, the pod's or the kubeconfig's namespace, else the first watched, else `default`. */
  readonly leaseNamespace?: string;
  /** On unless false. */
  readonly electsLeader?: boolean;
  /** Where to serve /healthz and /metrics, on every address. Unless given, `HEALTH_PORT`, or nowhere. */
  readonly healthPort?: number;
  /** Unless given, JSON lines on standard error. */
  readonly logger?: Logger;
  /** Unless given, SIGTERM or SIGINT. */
  readonly signal?: AbortSignal;
}

/** The whole of an operator's main program. Resolves once it is stopped, and rejects if a controller fails. */
export async function runOperator(operator: Operator): Promise<void> {
  const { name, controllers, logger = jsonLogger(), signal = terminationSignal() } = operator;
  const { namespaces = process.env.WATCH_NAMESPACES?.match(/[^\s,]+/g) ?? [] } = operator;
  const config = operator.config ?? (await findConfig());
  let watchSet: WatchSet | undefined;

  async function run(term: AbortSignal): Promise<void> {
    const failure = new AbortController();
    const stop = AbortSignal.any([term, failure.signal]);
    const context = connect(config, { source: { component: name }, logger, signal: stop, namespaces });
    watchSet = context.watchSet;
    try {
      await Promise.all([aborted(term), ...controllers.map((start) => start(context))]);
    } finally {
      failure.abort();
    }
  }

  const lease = {
    name,
    namespace: operator.leaseNamespace ?? config.namespace ?? namespaces[0] ?? "default",
  };
  const port = operator.healthPort ?? (process.env.HEALTH_PORT ? Number(process.env.HEALTH_PORT) : undefined);
  const health = port === undefined ? undefined : await serveHealth(port, () => watchSet);
  try {
    await (operator.electsLeader === false
      ? run(signal)
      : whileLeader(config, { lease, logger, signal }, run));
  } finally {
    health?.close().closeAllConnections();
  }
}

function terminationSignal(): AbortSignal {
  const stopping = new AbortController();
  const stop = () => stopping.abort();
  process.once("SIGTERM", stop).once("SIGINT", stop);
  return stopping.signal;
}

async function serveHealth(port: number, currentWatches: () => WatchSet | undefined) {
  const pages: Record<string, (() => string) | undefined> = {
    "/healthz": () => "ok",
    "/metrics": () =>
      (currentWatches()?.metrics("operator") ?? [])
        .map(({ type, name, help, read }) => {
          return `# HELP ${name} ${help}\n# TYPE ${name} ${type.toLowerCase()}\n${name} ${read()}\n`;
        })
        .join(""),
  };
  const server = createServer(({ url = "/" }, response) => {
    const page = pages[url.replace(/\?.*/, "")];
    response.writeHead(page ? 200 : 404, { "content-type": "text/plain; charset=utf-8" }).end(page?.());
  });
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(port, resolve));
  return server;
}
