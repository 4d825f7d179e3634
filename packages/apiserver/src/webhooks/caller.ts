import type { IncomingMessage } from "node:http";
import https from "node:https";
import { isJsonObject, type JsonObject } from "@reddwarf/core";
import type { Store } from "../store/store";
import { type ClientConfig, destinationOf, urlOf } from "./destination";

const IDLE_MS_MAX = 60_000;
const ANSWER_BYTES_MAX = 8 * 2 ** 20;
const COMPLAINT_LENGTH_MAX = 200;

/** It keeps connections apart by address, server name, authority and client certificate. */
export const keptConnections = new https.Agent({ keepAlive: true, timeout: IDLE_MS_MAX, maxFreeSockets: 32 });

export interface Limits {
  /** For the whole call, from connecting to the answer's last byte. */
  readonly timeoutMs: number;
  readonly answerBytesMax?: number;
}

/** Posts JSON and resolves with the answer. Whatever goes wrong is an Error that names the URL and the cause. */
export async function callWebhook(
  store: Store,
  config: ClientConfig,
  review: object,
  { timeoutMs, answerBytesMax }: Limits,
): Promise<JsonObject> {
  const query = `?timeout=${Math.ceil(timeoutMs / 1000)}s`;
  try {
    const { path, headers, ...destination } = destinationOf(store, config);
    const options = {
      ...destination,
      method: "POST",
      path: `${path ?? ""}${query}`,
      headers: { ...headers, "content-type": "application/json", accept: "application/json" },
    };
    return await fetchJson(options, { timeoutMs, answerBytesMax }, JSON.stringify(review));
  } catch (error) {
    throw new Error(`Post "${urlOf(config)}${query}": ${describeFailure(error)}`, { cause: error });
  }
}

export async function fetchJson(
  options: https.RequestOptions,
  { timeoutMs, answerBytesMax = ANSWER_BYTES_MAX }: Limits,
  body?: string,
): Promise<JsonObject> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), timeoutMs).unref();
  try {
    const answer = await send({ ...options, signal: deadline.signal }, body);
    const text = await textOf(answer, answerBytesMax);
    const { statusCode = 0 } = answer;
    if (statusCode < 200 || statusCode > 299)
      throw new Error(`it answered ${statusCode}: ${text.slice(0, COMPLAINT_LENGTH_MAX).trim()}`);
    const value: unknown = JSON.parse(text);
    if (!isJsonObject(value)) throw new Error("its answer is not a JSON object");
    return value;
  } catch (error) {
    throw deadline.signal.aborted ? new Error(`no answer within ${timeoutMs / 1000}s`) : error;
  } finally {
    clearTimeout(timer);
  }
}

function send(options: https.RequestOptions, body: string | undefined): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let isAnswered = false;
    const request = https.request({ ...options, agent: keptConnections }, (answer) => {
      isAnswered = true;
      resolve(answer);
    });
    request.on("error", (error: NodeJS.ErrnoException) => {
      // The other side may close a kept connection just as it is used.
      if (!isAnswered && request.reusedSocket && error.code === "ECONNRESET") resolve(send(options, body));
      else reject(error);
    });
    // An answer that switches protocols gives neither a response nor an error.
    request.on("close", () => reject(new Error("it closed the connection")));
    request.end(body);
  });
}

export async function textOf(answer: IncomingMessage, bytesMax: number): Promise<string> {
  const chunks = [];
  for await (const chunk of answer as AsyncIterable<Buffer>) {
    if ((bytesMax -= chunk.length) < 0) throw new Error("its answer is too long");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** A host with several addresses fails with one error for each, and no message of its own. */
export function describeFailure(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(describeFailure).join("; ");
  return error instanceof Error ? error.message : String(error);
}
