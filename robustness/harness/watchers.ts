import { createInterface } from "node:readline";
import {
  Client,
  type ClientConfig,
  type Logger,
  pause,
  resourcePath,
  type Scope,
  WatchSet,
} from "@reddwarf/client";
import type { ApiList, ApiObject, Resource, WatchEvent } from "@reddwarf/core";
import { openRequest } from "@reddwarf/testing";
import type { Watch } from "../checks/history";
import type { Random } from "./random";

const RETRY_MS = 100;
/** A watcher also hangs up of itself, and resumes on either server. */
const CONNECTION_MS = [500, 5000] as const;
const ignore = () => undefined;
const SILENT: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** What to watch, and where to record it. */
export interface Subject<T, Kept> {
  readonly resource: Resource<T>;
  readonly scope: Scope;
  readonly keep: (object: T) => Kept;
  readonly watches: Watch<Kept>[];
}

/** Lists, and watches as lines of JSON, with nothing of our client library. */
export async function watchLines<T extends ApiObject, Kept>(
  watcher: string,
  doors: readonly ClientConfig[],
  { resource, scope: { namespace, labelSelector }, keep, watches }: Subject<T, Kept>,
  random: Random,
  signal: AbortSignal,
): Promise<void> {
  let watch: Watch<Kept> | undefined;
  const take = (line: string) => {
    if (!watch) {
      const { items, metadata } = JSON.parse(line) as ApiList<T>;
      const from = Number(metadata.resourceVersion);
      watches.push((watch = { watcher, from, listed: items.map(keep), events: [], reached: from }));
      return;
    }
    const event = JSON.parse(line) as WatchEvent<T>;
    if (event.type === "ERROR") {
      if (event.object.code === 410) watch = undefined;
      return;
    }
    if (event.type !== "BOOKMARK") watch.events.push({ ...keep(event.object), type: event.type });
    watch.reached = Number(event.object.metadata.resourceVersion);
  };
  while (!signal.aborted) {
    const query = watch && { watch: true, allowWatchBookmarks: true, resourceVersion: String(watch.reached) };
    const path = resourcePath(resource, { namespace }, { labelSelector, ...query });
    await readLines(random.pick(doors), path, random.between(...CONNECTION_MS), take).catch(ignore);
    await pause(RETRY_MS, signal);
  }
}

/** Rejects on a line that was cut short. */
async function readLines(door: ClientConfig, path: string, limitMs: number, take: (line: string) => void) {
  const response = await openRequest(door, "GET", path);
  const limit = setTimeout(() => response.destroy(new Error("hung up")), limitMs);
  try {
    if (response.statusCode === 200)
      for await (const line of createInterface({ input: response })) take(line);
  } finally {
    clearTimeout(limit);
    response.destroy();
  }
}

/** Watches as the daemons do: on the shared WebSocket, with a client that fails over. */
export async function watchShared<T extends ApiObject, Kept>(
  watcher: string,
  config: ClientConfig,
  { resource, scope, keep, watches }: Subject<T, Kept>,
  signal: AbortSignal,
): Promise<void> {
  const client = new Client(config);
  let listed: Kept[] | undefined;
  let watch: Watch<Kept> | undefined;
  await new WatchSet({ client, logger: SILENT, signal }).feed(resource, scope, {
    pick: keep,
    replace: (objects) => (listed = objects),
    apply: ({ type, object }) => watch?.events.push({ ...keep(object), type }),
    reach: (version) => {
      const reached = Number(version);
      if (listed) watches.push((watch = { watcher, from: reached, listed, events: [], reached }));
      else if (watch) watch.reached = reached;
      listed = undefined;
    },
  });
  client.close();
}
