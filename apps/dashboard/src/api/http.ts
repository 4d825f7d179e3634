import type { Api } from "@reddwarf/client/undo";
import { type Status, StatusError } from "@reddwarf/core";
import { dropToken, token } from "./token";

interface Call {
  readonly method?: string;
  readonly accept?: string;
  readonly body?: unknown;
  readonly signal?: AbortSignal;
}

/** A request as the signed-in user. A refusal is thrown as a StatusError. */
export async function send(path: string, { method, accept, body, signal }: Call = {}): Promise<Response> {
  const bearer = token.peek();
  const headers = new Headers({ accept: accept ?? "application/json" });
  if (bearer) headers.set("authorization", `Bearer ${bearer}`);
  if (body) headers.set("content-type", "application/json");
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal }).catch(
    (cause: unknown) => {
      throw new Error("The API server doesn't answer.", { cause });
    },
  );
  if (response.ok) return response;
  if (response.status === 401 && bearer) dropToken("Your session has ended.");
  const status = (await response.json().catch(() => ({}))) as Status;
  throw StatusError.from({ message: response.statusText, ...status, code: response.status });
}

export async function call<T>(path: string, options?: Call): Promise<T> {
  return (await send(path, options)).json() as Promise<T>;
}

export const api: Api = {
  read: (path, accept) => call(path, { accept }),
  request: (method, path, body) => call(path, { method, body }),
};

export function hasCode(error: unknown, ...codes: number[]): error is StatusError {
  return error instanceof StatusError && codes.includes(error.code);
}

/** Whether the server has said no, rather than failed or asked for patience. */
export function isRefusal(error: unknown): boolean {
  return error instanceof StatusError && error.code < 500 && error.code !== 429;
}
