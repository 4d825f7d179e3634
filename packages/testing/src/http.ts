import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import type { ClientConfig } from "@reddwarf/client";

export interface RawRequest {
  /** Text and bytes are sent as they are, anything else as JSON. */
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
  /** Other credentials, or another server. */
  readonly as?: Partial<ClientConfig>;
}

export interface Answer {
  readonly code: number;
  readonly headers: IncomingHttpHeaders;
  readonly bytes: Buffer;
  /** Parsed if it is JSON, else the text. */
  readonly body: unknown;
}

/** Resolves as soon as the headers arrive, for answers that stream. */
export function openRequest(
  config: ClientConfig,
  method: string,
  path: string,
  { body, headers }: RawRequest = {},
): Promise<IncomingMessage> {
  const { server, ca, cert, key, token, insecureSkipVerify } = config;
  const payload =
    typeof body === "string" || Buffer.isBuffer(body) || body === undefined ? body : JSON.stringify(body);
  const standard = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(payload && { "content-type": "application/json", "content-length": Buffer.byteLength(payload) }),
  };
  const options = {
    method,
    path,
    ca,
    cert,
    key,
    rejectUnauthorized: !insecureSkipVerify,
    headers: { ...standard, ...headers },
  };
  return new Promise((resolve, reject) =>
    https.request(server, options, resolve).on("error", reject).end(payload),
  );
}

export async function rawRequest(...request: Parameters<typeof openRequest>): Promise<Answer> {
  const response = await openRequest(...request);
  const bytes = await buffer(response);
  const isJson = response.headers["content-type"]?.startsWith("application/json") && bytes.length > 0;
  const body: unknown = isJson ? JSON.parse(bytes.toString()) : bytes.toString();
  return { code: response.statusCode ?? 0, headers: response.headers, bytes, body };
}
