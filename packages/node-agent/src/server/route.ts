import type { IncomingMessage, ServerResponse } from "node:http";
import type { PodManager } from "../pods/manager";

export class HttpError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export interface Call {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** The parts of the path after the route's name. */
  readonly segments: readonly string[];
  readonly query: URLSearchParams;
  readonly pods: PodManager;
  /** Fires when the caller has left. */
  readonly signal: AbortSignal;
}

export type Route = (call: Call) => Promise<void>;
