// Clients that never retry, so that each record is one request.
import { type ClientConfig, pause, resourcePath } from "@reddwarf/client";
import { type ApiList, type ConfigMap, ConfigMaps } from "@reddwarf/core";
import { rawRequest } from "@reddwarf/testing";
import type { History, Outcome, Read, Version, Write } from "../checks/history";
import type { Random } from "./random";

export const TRAFFIC = { namespace: "traffic", labelSelector: "traffic" };
const KEYS = ["k0", "k1", "k2", "k3", "k4", "k5"];
/** A request that takes longer is left open, and its client goes on to the next. */
const PATIENCE_MS = 250;
const THINK_MS = [10, 120] as const;

const OUTCOMES: Partial<Record<number, Outcome>> = {
  200: "ok",
  201: "ok",
  404: "missing",
  409: "conflict",
  429: "refused",
  503: "refused",
};

export function versionOf({ metadata, data }: ConfigMap): Version {
  return { key: metadata.name, revision: Number(metadata.resourceVersion), id: data?.id ?? "" };
}

export class TrafficClient {
  /** By key, the revision that it saw last. */
  private readonly known = new Map<string, number>();
  private writeCount = 0;

  constructor(
    private readonly name: string,
    private readonly history: History,
  ) {}

  /** Resolves when the signal has fired and every request has ended. */
  async run(doors: readonly ClientConfig[], random: Random, signal: AbortSignal): Promise<void> {
    const calls: Promise<unknown>[] = [];
    while (!signal.aborted) {
      const [door, key, roll] = [random.pick(doors), random.pick(KEYS), random.between(1, 10)];
      const call = this.act(door, key, roll);
      calls.push(call);
      await Promise.race([call, pause(PATIENCE_MS, signal)]);
      await pause(random.between(...THINK_MS), signal);
    }
    await Promise.all(calls);
  }

  /** Gets one key, or without one lists them all. */
  async read(door: ClientConfig, key?: string): Promise<Read> {
    const path = resourcePath(
      ConfigMaps,
      { ...TRAFFIC, name: key },
      key ? {} : { labelSelector: TRAFFIC.labelSelector },
    );
    const { body, ...call } = await timed(door, "GET", path);
    const list = call.outcome === "ok" && !key ? (body as ApiList<ConfigMap>) : undefined;
    const found = (list?.items ?? (call.outcome === "ok" ? [body as ConfigMap] : [])).map(versionOf);
    const revision = list && Number(list.metadata.resourceVersion);
    const read: Read = { op: key ? "get" : "list", key, ...call, found, revision };
    this.history.reads.push(read);
    if (key && call.outcome === "missing") this.known.delete(key);
    for (const version of found) this.known.set(version.key, version.revision);
    return read;
  }

  /** Most writes follow a read. The rest go by what the client saw last, and so often conflict. */
  private async act(door: ClientConfig, key: string, roll: number): Promise<void> {
    if (roll <= 8) await this.read(door, roll <= 2 ? undefined : key);
    if (roll >= 3) await this.write(door, key, roll === 3);
  }

  private async write(door: ClientConfig, key: string, wouldDelete: boolean): Promise<void> {
    const expected = this.known.get(key);
    const op = expected === undefined ? "create" : wouldDelete ? "delete" : "update";
    const id = `${this.name}.${++this.writeCount}`;
    const resourceVersion = expected?.toString();
    const metadata = { name: key, resourceVersion, labels: { [TRAFFIC.labelSelector]: "" } };
    const object = { apiVersion: "v1", kind: "ConfigMap", metadata, data: { id } };
    const path = resourcePath(ConfigMaps, { ...TRAFFIC, name: op === "create" ? undefined : key });
    const { body, ...call } = await (op === "delete"
      ? timed(door, "DELETE", path, { preconditions: { resourceVersion } })
      : timed(door, op === "create" ? "POST" : "PUT", path, object));
    const revision =
      call.outcome === "ok" && op !== "delete" ? versionOf(body as ConfigMap).revision : undefined;
    this.history.writes.push({ op, key, id, expected, ...call, revision } satisfies Write);
    if (revision) this.known.set(key, revision);
    else if (call.outcome === "ok" || call.outcome === "missing") this.known.delete(key);
  }
}

async function timed(door: ClientConfig, method: string, path: string, body?: object) {
  const startMs = performance.now();
  const answer = await rawRequest(door, method, path, { body }).catch(() => undefined);
  return {
    startMs,
    endMs: performance.now(),
    outcome: OUTCOMES[answer?.code ?? 0] ?? "unknown",
    body: answer?.body,
  };
}
