import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { aborted, type ControllerContext } from "@reddwarf/client";
import { errorCode } from "@reddwarf/daemon";
import type { ExtenderConfig } from "../config/configuration";
import { type Destination, destinationOf } from "./destination";

/** Beyond twice the request, since an answer may repeat every node. */
const ANSWER_BYTES_MAX = 4 * 2 ** 20;
/** What a proxy says for a server that is down. */
const DOWN_CODES = [502, 503, 504];

interface Call {
  readonly method: "GET" | "POST";
  readonly path: string;
  readonly body?: string;
  /** It is sent on a connection of its own, and never twice. */
  readonly isOnce?: boolean;
}

/** HTTP to one extender, with every call bounded in time and size. */
export class Line {
  private readonly url: URL;
  private readonly transport: typeof http | typeof https;
  private readonly agent: http.Agent;
  private readonly destination: Destination;

  constructor(
    private readonly config: ExtenderConfig,
    private readonly context: Pick<ControllerContext, "watchSet" | "signal">,
  ) {
    this.url = new URL(config.name);
    this.transport = config.tls ? https : http;
    this.agent = new this.transport.Agent({ keepAlive: true, timeout: 60_000 });
    this.destination = destinationOf(this.url, context.watchSet);
    void aborted(context.signal).then(() => this.agent.destroy());
  }

  post(verb: string, request: object, isOnce: boolean): Promise<unknown> {
    const body = JSON.stringify(request);
    const path = new URL(`${this.config.name}/${verb}`).pathname;
    return this.exchange({ method: "POST", path, body, isOnce }, (response) => {
      if (response.statusCode !== 200) throw new Error(`it answered with HTTP ${response.statusCode ?? 0}`);
      return readJson(response, ANSWER_BYTES_MAX + 2 * Buffer.byteLength(body));
    });
  }

  /** A GET that names no verb and no pod, and so can change nothing. Even a 404 shows life. */
  answersProbe(): Promise<boolean> {
    const call = { method: "GET", path: this.url.pathname, isOnce: true } as const;
    return this.exchange(call, ({ statusCode = 0 }) => !DOWN_CODES.includes(statusCode)).catch(() => false);
  }

  private async exchange<T>(call: Call, read: (response: IncomingMessage) => T | Promise<T>): Promise<T> {
    const { timeoutMs } = this.config;
    this.context.signal.throwIfAborted();
    const ending = new AbortController();
    const end = () => ending.abort();
    const timer = setTimeout(end, timeoutMs);
    this.context.signal.addEventListener("abort", end);
    const late = aborted(ending.signal).then(() => {
      throw new Error(`it gave no answer within ${timeoutMs / 1000} s`);
    });
    let response: IncomingMessage | undefined;
    try {
      const answer = this.send(call, ending.signal).then((opened) => read((response = opened)));
      return await Promise.race([late, answer]);
    } finally {
      clearTimeout(timer);
      this.context.signal.removeEventListener("abort", end);
      if (!response?.readableEnded) response?.destroy();
    }
  }

  private async send(call: Call, signal: AbortSignal): Promise<IncomingMessage> {
    const { method, path, body, isOnce } = call;
    const { tls } = this.config;
    const destination = await this.destination();
    const headers = { host: this.url.host, ...(body && { "content-type": "application/json" }) };
    const servername = tls?.servername ?? destination.servername;
    const agent = !isOnce && this.agent;
    const options = { ...destination, ...tls, servername, method, path, headers, agent, signal };
    return new Promise((resolve, reject) => {
      const request = this.transport.request(options, resolve);
      request.on("error", (error) => {
        // The extender closed an idle connection just as we used it.
        const wasStale = request.reusedSocket && errorCode(error) === "ECONNRESET";
        if (wasStale) resolve(this.send({ ...call, isOnce: true }, signal));
        else reject(new Error(error.message || errorCode(error)));
      });
      request.end(body);
    });
  }
}

async function readJson(response: AsyncIterable<Buffer>, bytesMax: number): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response) {
    if ((bytes += chunk.length) > bytesMax) throw new Error("its answer is too large");
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new Error("its answer is not JSON");
  }
}
