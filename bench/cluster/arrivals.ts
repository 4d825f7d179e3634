import { resourcePath, type Scope } from "@reddwarf/client";
import type { Resource } from "@reddwarf/core";
import type { Driver } from "./driver";

const STALL_MS = 120_000;
const VERSION = /"resourceVersion":"(\d+)"/;

/** Counts the objects that come into a watch. With a selector, the server decides what counts as having come. */
export class Arrivals {
  private count = 0;
  private lastEvent = "";
  private failure: Error | undefined;
  private onChange: (() => void) | undefined;

  constructor(
    private readonly driver: Driver,
    private readonly resource: Resource<unknown>,
    private readonly scope: Scope,
  ) {}

  /** Resolves once the server is watching. The watch ends with its driver. */
  open(resourceVersion: string): Promise<void> {
    return new Promise((onOpen, reject) => {
      this.follow(resourceVersion, onOpen).catch((error: Error) => {
        reject((this.failure = error));
        this.onChange?.();
      });
    });
  }

  /** Resolves once so many have come since the watch began. */
  reach(total: number): Promise<void> {
    return new Promise((resolve, reject) => {
      const what = [this.resource.plural, this.scope.fieldSelector].filter(Boolean).join(" with ");
      const giveUp = () =>
        reject(new Error(`stuck for ${STALL_MS / 1000} s at ${this.count} of ${total} ${what}`));
      const stall = setTimeout(giveUp, STALL_MS).unref();
      this.onChange = () => {
        if (this.count < total && !this.failure) return void stall.refresh();
        clearTimeout(stall);
        this.onChange = undefined;
        if (this.count >= total) resolve();
        else reject(this.failure);
      };
      this.onChange();
    });
  }

  /** A server may end a watch at any time, so this resumes as a real client does. */
  private async follow(from: string, onOpen: () => void): Promise<never> {
    const { namespace, ...selectors } = this.scope;
    for (;;) {
      const resourceVersion = VERSION.exec(this.lastEvent)?.[1] ?? from;
      const path = resourcePath(this.resource, { namespace }, { ...selectors, watch: true, resourceVersion });
      let partial = "";
      const onData = (chunk: Buffer) => {
        const events = (partial + chunk.toString("latin1")).split("\n");
        partial = events.pop() ?? "";
        this.take(events);
      };
      await this.driver.stream(path, { onOpen, onData }).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== "UND_ERR_SOCKET" && error.code !== "ECONNRESET") throw error;
      });
    }
  }

  private take(events: readonly string[]): void {
    const before = this.count;
    for (const event of events) {
      if (event.startsWith('{"type":"ADDED"')) this.count++;
      else if (event.startsWith('{"type":"ERROR"'))
        throw new Error(`a watch of ${this.resource.plural} failed: ${event}`);
      this.lastEvent = event || this.lastEvent;
    }
    if (this.count > before) this.onChange?.();
  }
}
