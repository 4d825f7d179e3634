import { SHARED_SOCKET_PATH, StatusError, type WatchCommand, type WatchDelivery } from "@reddwarf/core";
import type { WebSocket } from "ws";
import type { ReadRequest, WatchControls } from "./reads";
import type { Transport } from "./transport";
import { deliver, readSocket, type WatchListener } from "./watch-socket";

/** How much of one watch may be on its way, and so how far a busy watch can hold up the others. */
const WINDOW_BYTES = 512 * 1024;

interface Channel {
  readonly listener: WatchListener<never>;
  readonly end: (error?: Error) => void;
  readonly heldUntil: WatchControls["heldUntil"];
  unreturnedBytes: number;
}

/** One WebSocket that carries many watches. Only Reddwarf's API server offers it. */
export class SharedSocket {
  /** Resolves when the socket has ended, and all its watches with it. */
  readonly closed: Promise<void>;
  private readonly opened: Promise<unknown>;
  private readonly channels = new Map<number, Channel>();
  private lastId = 0;

  private constructor(
    private readonly socket: WebSocket,
    signal: AbortSignal,
  ) {
    const reading = readSocket(socket, (data) => this.receive(data), { signal });
    const endAll = (error?: unknown) => {
      for (const channel of this.channels.values()) channel.end(error as Error | undefined);
    };
    this.closed = reading.then(endAll, endAll);
    this.opened = Promise.race([reading, new Promise((resolve) => socket.once("open", resolve))]);
  }

  /** Resolves with undefined where the server has no such thing. */
  static async open(transport: Transport, signal: AbortSignal): Promise<SharedSocket | undefined> {
    const shared = new SharedSocket(transport.openSocket(SHARED_SOCKET_PATH), signal);
    try {
      await shared.opened;
      return shared;
    } catch (error) {
      if (error instanceof StatusError && [400, 403, 404].includes(error.code)) return undefined;
      throw error;
    }
  }

  /** Like a watch on a socket of its own. */
  watch<T>(request: ReadRequest, listener: WatchListener<T>, controls: WatchControls): Promise<void> {
    const { signal, heldUntil } = controls;
    if (signal.aborted || this.socket.readyState !== this.socket.OPEN) return Promise.resolve();
    return new Promise((resolve, reject) => {
      const id = ++this.lastId;
      const stop = () => end();
      const end = (error?: Error) => {
        this.channels.delete(id);
        signal.removeEventListener("abort", stop);
        this.send({ op: "close", id });
        if (error === undefined) resolve();
        else reject(error);
      };
      signal.addEventListener("abort", stop);
      this.channels.set(id, { listener, end, heldUntil, unreturnedBytes: 0 });
      this.send({ op: "open", id, ...request, bytes: WINDOW_BYTES });
    });
  }

  private receive(data: Buffer): void {
    const delivery = JSON.parse(data.toString()) as WatchDelivery<never>;
    const channel = this.channels.get(delivery.id);
    if (!channel) return;
    try {
      if ("ended" in delivery) channel.end();
      else for (const event of delivery.events) deliver(event, channel.listener);
    } catch (error) {
      channel.end(error as Error);
    }
    channel.unreturnedBytes += data.length;
    if (channel.unreturnedBytes < WINDOW_BYTES / 2) return;
    const credit = { op: "credit", id: delivery.id, bytes: channel.unreturnedBytes } as const;
    channel.unreturnedBytes = 0;
    // Without its credit this watch waits, and the others on the socket go on.
    const hold = channel.heldUntil?.();
    if (hold) void hold.then(() => this.send(credit));
    else this.send(credit);
  }

  private send(command: WatchCommand): void {
    if (this.socket.readyState === this.socket.OPEN) this.socket.send(JSON.stringify(command));
  }
}
