import type { ClientConfig } from "@reddwarf/client";
import { Pool } from "undici";

/** How many requests are in flight at once. */
export const WIDTH = 32;

export interface Reader {
  /** The server has accepted the request. */
  onOpen?(): void;
  onData?(chunk: Buffer): void;
}

/** Sends the requests that are timed. It shares its cores with the server, so it neither parses nor keeps an answer. */
export class Driver {
  private readonly requests: Pool;
  /** Apart from the others, since each keeps a connection for long. */
  private readonly streams: Pool;
  private readonly pathPrefix: string;
  private readonly headers: string[];

  constructor({ server, ca, cert, key, token, serverName, insecureSkipVerify }: ClientConfig) {
    const { origin, pathname } = new URL(server);
    const connect = {
      ca,
      cert,
      key,
      servername: serverName,
      rejectUnauthorized: !insecureSkipVerify,
      allowPartialTrustChain: true,
    };
    this.requests = new Pool(origin, { connect, connections: WIDTH, keepAliveTimeout: 60_000 });
    this.streams = new Pool(origin, { connect, bodyTimeout: 0 });
    this.pathPrefix = pathname.replace(/\/$/, "");
    this.headers = ["user-agent", "reddwarf-bench", "content-type", "application/json"];
    if (token) this.headers.push("authorization", `Bearer ${token}`);
  }

  send(method: string, path: string, body?: object): Promise<void> {
    return this.exchange(this.requests, method, path, body && JSON.stringify(body), {});
  }

  /** A watch or a long list. Resolves at its end. */
  stream(path: string, reader: Reader = {}): Promise<void> {
    return this.exchange(this.streams, "GET", path, undefined, reader);
  }

  /** Fails all that is in flight. */
  async close(): Promise<void> {
    await Promise.all([this.requests.destroy(), this.streams.destroy()]);
  }

  private exchange(
    pool: Pool,
    method: string,
    path: string,
    body: string | undefined,
    reader: Reader,
  ): Promise<void> {
    return new Promise((resolve, reject) => {
      let refusal: string | undefined;
      pool.dispatch(
        { method, path: this.pathPrefix + path, headers: this.headers, body },
        {
          onConnect: () => undefined,
          onHeaders(code) {
            if (code < 300) reader.onOpen?.();
            else refusal = `${method} ${path}: ${code} `;
            return true;
          },
          onData(chunk) {
            if (refusal) refusal += chunk.toString();
            else reader.onData?.(chunk);
            return true;
          },
          onComplete: () => (refusal ? reject(new Error(refusal.trim())) : resolve()),
          onError: reject,
        },
      );
    });
  }
}
