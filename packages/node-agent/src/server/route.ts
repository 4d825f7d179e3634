import type { IncomingMessage, ServerResponse } from "node:http";
import type { Logger } from "@reddwarf/daemon";
import type { ContainerWorker } from "../pods/container-worker";
import type { PodManager } from "../pods/manager";
import type { PodWorker } from "../pods/worker";
import type { UsageMeter } from "../stats/meter";

export class HttpError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** What an agent serves once it has started. */
export interface Served {
  readonly pods: PodManager;
  readonly meter: UsageMeter;
}

export interface Call extends Served {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** If the caller asked to switch protocols: what it has sent after its headers. */
  readonly upgradeHead: Buffer | undefined;
  /** The parts of the path after the route's name. */
  readonly segments: readonly string[];
  readonly query: URLSearchParams;
  readonly logger: Logger;
  /** Fires when the caller has left. */
  readonly signal: AbortSignal;
}

export type Route = (call: Call) => Promise<void>;

export function isOn(query: URLSearchParams, name: string): boolean {
  return ["true", "1"].includes(query.get(name) ?? "");
}

/** Finds the pod of `<namespace>/<pod>[/<uid>]`. */
export function podAt(pods: PodManager, [namespace, name = "", uid]: readonly string[]): PodWorker {
  const worker = pods.find({ namespace, name });
  if (worker && (!uid || uid === worker.pod.metadata.uid)) return worker;
  throw new HttpError(404, `pod "${name}" is not on this node`);
}

/** Finds the container of `<namespace>/<pod>[/<uid>]/<container>`. `which` names it in messages. */
export function containerAt({ pods, segments }: Call): {
  worker: PodWorker;
  container: ContainerWorker;
  which: string;
} {
  const worker = podAt(pods, segments.slice(0, -1));
  const [name = "", podName] = [segments.at(-1), worker.pod.metadata.name];
  const container = worker.container(name);
  if (!container) throw new HttpError(404, `pod "${podName}" has no container "${name}"`);
  return { worker, container, which: `container "${name}" in pod "${podName}"` };
}
