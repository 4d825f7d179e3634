import type { ServerResponse } from "node:http";
import type { Writable } from "node:stream";
import type { StatusError } from "@reddwarf/core";
import type { AuditRecord } from "../audit/record";
import type { Access } from "../auth/access";
import type { RequestMeter } from "./request-meter";

/** What is known about one request, for the metrics and the audit log. */
export class Visit {
  /** Whether the resource is known to exist, even if the request fails. */
  isServed: (() => boolean) | undefined;
  private access: Access | undefined;
  private readonly startedMs = performance.now();
  private streamCode: number | undefined;
  private hasEnded = false;
  private releases: (() => void)[] | undefined;

  constructor(
    private readonly meter: RequestMeter,
    readonly audit: AuditRecord | undefined,
  ) {}

  asks(access: Access, version: string | undefined): void {
    this.access = access;
    this.audit?.asks(access, version);
  }

  /** For what the request holds for as long as it lasts. */
  onEnd(release: () => void): void {
    if (this.hasEnded) release();
    else (this.releases ??= []).push(release);
  }

  /** The answer has begun, and goes on until `end`. */
  streams(code: number): void {
    if (this.hasEnded) return;
    this.streamCode = code;
    this.measure(code);
    this.audit?.started(code);
  }

  /** After a switch of protocols. */
  lastsWith(socket: Writable): void {
    this.streams(101);
    whenClosed(socket, () => this.end(101));
  }

  endsWith(response: ServerResponse): void {
    whenClosed(response, () => this.end(response.statusCode));
  }

  /** Only the first call counts. */
  end(code: number, error?: StatusError): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    if (this.streamCode === undefined) this.measure(code);
    this.audit?.completed(this.streamCode ?? code, error);
    for (const release of this.releases ?? []) release();
  }

  private measure(code: number): void {
    const seconds = (performance.now() - this.startedMs) / 1000;
    this.meter.record(this.access, code < 300 || (this.isServed?.() ?? false), code, seconds);
  }
}

function whenClosed(stream: Writable, listener: () => void): void {
  if (stream.destroyed) listener();
  else stream.once("close", listener);
}
