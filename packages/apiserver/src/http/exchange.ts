import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { StatusError } from "@reddwarf/core";

const WARNINGS_MAX = 32;
/** Shared among an answer's warnings, since clients limit the size of headers. */
const WARNINGS_LENGTH_MAX = 8192;

/** One request, and the means to answer it. */
export class Exchange {
  readonly path: string;
  readonly query: URLSearchParams;
  readonly warnings = new Set<string>();

  constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
    /** If the client asked to switch protocols: what it has sent after its headers. */
    readonly upgradeHead?: Buffer,
  ) {
    ({ path: this.path, query: this.query } = splitTarget(request.url ?? "/"));
  }

  writeHead(code: number, contentType: string, more?: OutgoingHttpHeaders): ServerResponse {
    const { request, response } = this;
    const headers: OutgoingHttpHeaders = {
      "cache-control": "no-cache, private",
      "content-type": contentType,
    };
    Object.assign(headers, more);
    // HTTP/1.1 keeps a connection without being told to, and each header costs both sides time.
    if (response.shouldKeepAlive && request.httpVersion === "1.1") response.removeHeader("connection");
    if (this.warnings.size > 0) {
      const shown = [...this.warnings].slice(0, WARNINGS_MAX);
      headers.Warning = shown.map((text) => warningHeader(text.slice(0, WARNINGS_LENGTH_MAX / shown.length)));
    }
    return response.writeHead(code, headers);
  }

  send(code: number, body: Buffer, contentType = "application/json", more?: OutgoingHttpHeaders): void {
    this.writeHead(code, contentType, Object.assign({ "content-length": body.length }, more)).end(body);
  }

  fail(error: StatusError): void {
    if (this.response.headersSent) {
      // Cutting the connection is the only way left to say that the answer is incomplete.
      this.response.destroy();
      return;
    }
    const retryAfter = error.details?.retryAfterSeconds;
    this.send(
      error.code,
      Buffer.from(JSON.stringify(error.toStatus())),
      undefined,
      retryAfter ? { "retry-after": String(retryAfter) } : undefined,
    );
  }
}

export function splitTarget(target: string): { path: string; query: URLSearchParams } {
  const mark = target.indexOf("?");
  return mark < 0
    ? { path: target, query: new URLSearchParams() }
    : { path: target.slice(0, mark), query: new URLSearchParams(target.slice(mark + 1)) };
}

/** Warnings quote users' text, which must stay inside the header's quotes. */
function warningHeader(text: string): string {
  const printable = text.replace(/[^ -~]/g, "?");
  return `299 - "${printable.replace(/["\\]/g, "\\$&")}"`;
}
