import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { isIPv4 } from "node:net";
import { type Backoff, backoffMs, pause } from "@reddwarf/client";
import { REDDWARF_VERSION } from "@reddwarf/core";
import { errorCode } from "@reddwarf/daemon";
import { messageOf, quote, SourceError, TransientError } from "../errors";
import { DOCUMENT_BYTES_MAX } from "../manifest";
import { type Dial, dialFor } from "./dial";

export interface Patience {
  /** How long a connection may be silent. */
  readonly stallMs: number;
  readonly attempts: number;
  readonly backoff: Backoff;
}

export interface Request {
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent to the first URL's origin alone, as is the body. */
  readonly authorization?: string;
  readonly body?: string;
  readonly signal: AbortSignal;
}

export interface Response {
  /** After redirects. */
  readonly url: URL;
  readonly status: number;
  readonly message: IncomingMessage;
}

const PATIENCE: Patience = { stallMs: 30_000, attempts: 4, backoff: { firstMs: 500, maxMs: 10_000 } };
const REDIRECTS_MAX = 10;
const PASSING_FAULTS = ["ECONNRESET", "EPIPE", "ETIMEDOUT", "EAI_AGAIN"];

export function isLoopback({ hostname }: URL): boolean {
  return (
    hostname === "localhost" || hostname === "[::1]" || (isIPv4(hostname) && hostname.startsWith("127."))
  );
}

/** HTTP as a pull needs it. Not `fetch`, which is slow to load and would decompress blobs on its own. */
export class Http {
  constructor(
    /** Whether a URL may do without TLS, or without a certificate that we trust. */
    private readonly mayBeInsecure: (url: URL) => boolean,
    private readonly patience = PATIENCE,
    private readonly dial?: Dial,
  ) {}

  async send(first: URL, request: Request): Promise<Response> {
    let url = first;
    for (let redirects = 0; redirects <= REDIRECTS_MAX; redirects++) {
      const stranger = { ...request, authorization: undefined, body: undefined };
      const message = await this.sendOnce(url, url.origin === first.origin ? request : stranger);
      const { statusCode: status = 0, headers } = message;
      if (![301, 302, 303, 307, 308].includes(status)) return { url, status, message };
      message.destroy();
      if (!headers.location || !URL.canParse(headers.location, url.href)) {
        throw new SourceError(`${url.host} redirects to no valid address`);
      }
      url = new URL(headers.location, url);
    }
    throw new SourceError(`${first.host} redirects over ${REDIRECTS_MAX} times`);
  }

  /** Repeats an attempt while it fails in a way that may pass. One that gets further than before isn't counted. */
  async retrying<T>(signal: AbortSignal, attempt: () => Promise<T>, position = () => 0): Promise<T> {
    const { attempts, backoff } = this.patience;
    for (let failures = 1, furthest = 0; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (position() > furthest) [failures, furthest] = [1, position()];
        if (!(error instanceof TransientError) || failures >= attempts) throw error;
        await pause(
          Math.max(backoffMs(backoff, failures), Math.min(error.retryAfterMs, backoff.maxMs)),
          signal,
        );
        signal.throwIfAborted();
      }
    }
  }

  /** Nothing, where Node's own way of connecting serves. */
  private async connection(url: URL, signal: AbortSignal): Promise<https.RequestOptions> {
    if (!this.dial) return {};
    const { stallMs } = this.patience;
    const stalled = AbortSignal.timeout(stallMs);
    const options = {
      rejectUnauthorized: !this.mayBeInsecure(url),
      stallMs,
      signal: AbortSignal.any([signal, stalled]),
    };
    return dialFor(url, this.dial, options).catch((error: unknown) => {
      signal.throwIfAborted();
      throw stalled.aborted ? silence(url, stallMs) : connectionError(url, error as Error);
    });
  }

  private async sendOnce(
    url: URL,
    { method, headers, authorization, body, signal }: Request,
  ): Promise<IncomingMessage> {
    const mayBeInsecure = this.mayBeInsecure(url);
    if (url.protocol !== "https:" && !(url.protocol === "http:" && mayBeInsecure)) {
      throw new SourceError(`${url.protocol}//${url.host} is not HTTPS, nor among --insecure-registries`);
    }
    const { stallMs } = this.patience;
    const options = {
      method,
      headers: {
        "user-agent": `reddwarf/${REDDWARF_VERSION}`,
        ...headers,
        ...(authorization && { authorization }),
      },
      rejectUnauthorized: !mayBeInsecure,
      timeout: stallMs,
      ...(await this.connection(url, signal)),
    };
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      let answer: IncomingMessage | undefined;
      const request = (url.protocol === "https:" ? https : http).request(url, options, (message) => {
        resolve((answer = message.on("error", () => undefined)));
      });
      const stop = (error: unknown) => (answer ?? request).destroy(error as Error);
      const abort = () => stop(signal.reason);
      signal.addEventListener("abort", abort);
      request
        .on("close", () => signal.removeEventListener("abort", abort))
        .on("timeout", () => stop(silence(url, stallMs)))
        .on("error", (error) => reject(error instanceof SourceError ? error : connectionError(url, error)))
        .end(body);
    });
  }
}

function silence({ host }: URL, stallMs: number): TransientError {
  return new TransientError(`${host} sent nothing for ${stallMs / 1000} s`);
}

function connectionError({ host }: URL, error: Error): SourceError {
  const code = errorCode(error) ?? "";
  const isPlainHttp = code === "EPROTO" && /wrong version number|packet length too long/.test(error.message);
  const cause = isPlainHttp ? "it does not speak TLS; see --insecure-registries" : messageOf(error).trim();
  return new (PASSING_FAULTS.includes(code) ? TransientError : SourceError)(`cannot reach ${host}: ${cause}`);
}

export async function* bodyOf({ url, message }: Response): AsyncIterable<Buffer> {
  try {
    yield* message;
  } catch (error) {
    throw error instanceof SourceError
      ? error
      : new TransientError(`the download from ${url.host} was cut short`);
  }
}

export async function readBody(response: Response): Promise<Buffer> {
  const chunks = [];
  let total = 0;
  for await (const chunk of bodyOf(response)) {
    if ((total += chunk.length) > DOCUMENT_BYTES_MAX) {
      throw new SourceError(
        `${response.url.host} sent a document of over ${DOCUMENT_BYTES_MAX / 2 ** 20} MiB`,
      );
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The error for an answer that is no success, in the registry's words if it gave any. */
export async function refusal(response: Response, advice = ""): Promise<SourceError> {
  const { url, status, message } = response;
  const detail = await readBody(response)
    .then((body) =>
      quote((JSON.parse(body.toString()) as { errors: [{ message: string }] }).errors[0].message),
    )
    .catch(() => undefined);
  const text = `${url.host} answers ${status} ${http.STATUS_CODES[status] ?? ""}${detail ? `, ${detail}` : ""}${advice}`;
  const mayPass = status === 408 || status === 429 || status >= 500;
  return mayPass
    ? new TransientError(text, Number(message.headers["retry-after"]) * 1000 || 0)
    : new SourceError(text);
}
