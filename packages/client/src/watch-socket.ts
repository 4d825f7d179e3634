import { StatusError, type WatchEvent } from "@reddwarf/core";
import type { WebSocket } from "ws";
import type { WatchControls } from "./reads";
import { readAnswer } from "./transport";

const PING_INTERVAL_MS = 15_000;

export type WatchListener<T> = (event: Exclude<WatchEvent<T>, { type: "ERROR" }>) => void;

export function deliver<T>(event: WatchEvent<T>, listener: WatchListener<T>): void {
  if (event.type === "ERROR") throw StatusError.from(event.object);
  listener(event);
}

/** Hands a socket's events to `listener`. Rejects on an ERROR event too. */
export function readWatch<T>(
  socket: WebSocket,
  listener: WatchListener<T>,
  controls: WatchControls,
): Promise<void> {
  return readSocket(
    socket,
    (data) => deliver(JSON.parse(data.toString()) as WatchEvent<T>, listener),
    controls,
  );
}

/**
 * Hands on a socket's messages until the server or the signal ends it.
 * Rejects when the server refuses it or falls silent, or `onMessage` throws.
 */
export function readSocket(
  socket: WebSocket,
  onMessage: (data: Buffer) => void,
  { signal, heldUntil }: WatchControls,
): Promise<void> {
  return new Promise((resolve, reject) => {
    let ended = false;
    const end = (error?: Error) => {
      ended = true;
      clearInterval(pinger);
      signal.removeEventListener("abort", stop);
      socket.terminate();
      if (error === undefined) resolve();
      else reject(error);
    };
    const stop = () => {
      end();
    };

    // A peer that lost power sends no FIN, so without pings the watch would stay silent for ever.
    let heard = true;
    const pinger = setInterval(() => {
      if (socket.isPaused) return;
      if (!heard) end(new Error("the API server stopped answering on a watch"));
      else if (socket.readyState === socket.OPEN) socket.ping();
      heard = false;
    }, PING_INTERVAL_MS);

    socket.on("pong", () => (heard = true));
    socket.on("message", (data: Buffer) => {
      heard = true;
      // Messages that were already read still arrive after `terminate`, and would follow a gap.
      if (ended) return;
      try {
        onMessage(data);
      } catch (error) {
        end(error as Error);
      }
      const hold = socket.isPaused ? undefined : heldUntil?.();
      if (!hold) return;
      socket.pause();
      void hold.then(() => socket.resume());
    });
    socket.on("unexpected-response", (_request, response) => {
      readAnswer(response).then(() => {
        end(new Error("the server does not watch over WebSocket"));
      }, end);
    });
    socket.on("error", end).on("close", stop);
    if (signal.aborted) stop();
    else signal.addEventListener("abort", stop);
  });
}
