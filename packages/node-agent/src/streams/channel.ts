import { Duplex } from "node:stream";

/** How much input a channel holds before it stalls the others on its connection. */
const BACKLOG_BYTES = 256 * 1024;

/** How often a connection is written to for no other reason than to learn whether the client is still there. */
export const HEARTBEAT_MS = 2000;

/** A client that speaks the protocol wrongly. */
export class ProtocolError extends Error {}

/**
 * Kubernetes' clients have no flow control for a single channel, so the whole connection is paused for as
 * long as any of its channels is full.
 */
export class Valve {
  private readonly holders = new Set<object>();

  constructor(private readonly source: { pause(): unknown; resume(): unknown }) {}

  hold(holder: object): void {
    this.holders.add(holder);
    this.source.pause();
  }

  release(holder: object): void {
    if (this.holders.delete(holder) && this.holders.size === 0) this.source.resume();
  }
}

/** How a channel's output gets onto its connection. */
export interface Outlet {
  /** Calls back once the bytes have left, or never will. */
  send(bytes: Buffer, onSent: () => void): void;
  finish?(): void;
}

/** One of the byte streams that share a connection. */
export class Channel extends Duplex {
  hasAllInput = false;

  constructor(
    private readonly outlet: Outlet,
    private readonly valve: Valve,
  ) {
    super({ readableHighWaterMark: BACKLOG_BYTES });
    // Whoever ends a channel early has been told why. It is never the process's concern.
    this.on("error", () => undefined);
  }

  receive(bytes: Buffer): void {
    if (this.destroyed || this.hasAllInput || bytes.length === 0) return;
    if (!this.push(bytes)) this.valve.hold(this);
  }

  receiveEnd(): void {
    this.hasAllInput = true;
    this.valve.release(this);
    this.push(null);
  }

  override _read(): void {
    this.valve.release(this);
  }

  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    this.outlet.send(bytes, () => done());
  }

  override _final(done: () => void): void {
    this.outlet.finish?.();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.valve.release(this);
    done(error);
  }
}
