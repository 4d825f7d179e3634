import { setMaxListeners } from "node:events";
import { type EventSource, REDDWARF_VERSION } from "@reddwarf/core";
import { Client } from "./client";
import type { ControllerContext } from "./controller";
import { EventRecorder } from "./event-recorder";
import type { ClientConfig } from "./kubeconfig";
import type { Logger } from "./logger";
import { WatchSet } from "./watch-set";
import { aborted } from "./work-queue";

export interface ConnectOptions {
  /** Who is speaking, in Events and in the User-Agent. */
  readonly source: EventSource & { component: string };
  readonly logger: Logger;
  /** Ends the watches, and fails the requests in flight. */
  readonly signal: AbortSignal;
  /** Confines the watches of namespaced kinds to these, so that rights in them alone are enough. */
  readonly namespaces?: readonly string[];
}

/** A client, its watches and its Events, under one identity. */
export function connect(config: ClientConfig, options: ConnectOptions): ControllerContext {
  const { source, logger, signal, namespaces } = options;
  // Every watch and queue listens to this one signal.
  setMaxListeners(0, signal);
  const client = new Client(config, { userAgent: `${source.component}/${REDDWARF_VERSION}` });
  void aborted(signal).then(() => {
    client.close();
  });
  const environment = { client, logger, signal };
  return {
    ...environment,
    watchSet: new WatchSet({ ...environment, namespaces }),
    events: new EventRecorder(source, environment),
  };
}
