// A browser allows six connections to a server, so all watches share one WebSocket. docs/api.md has its protocol.
import { signal } from "@preact/signals";
import { backoffMs } from "@reddwarf/client";
import {
  SHARED_SOCKET_PATH,
  StatusError,
  type WatchCommand,
  type WatchDelivery,
  type WatchEvent,
} from "@reddwarf/core";
import { pause } from "./pause";
import { token } from "./token";

type Listener = (event: Exclude<WatchEvent<unknown>, { type: "ERROR" }>) => void;

interface Channel {
  readonly opening: WatchCommand;
  readonly listener: Listener;
  readonly end: (error?: Error) => void;
}

const WINDOW_BYTES = 512 * 1024;
const RECONNECT = { firstMs: 250, maxMs: 4000 };
/** A page can't ping, but every watch gets a bookmark each 20 s. */
const SILENCE_MS_MAX = 50_000;

export const isReconnecting = signal(false);

const channels = new Map<number, Channel>();
let socket: WebSocket | undefined;
let lastId = 0;

/** Waits for the socket if need be. Resolves when the watch or the socket ends, and rejects at a refusal. */
export function watch(path: string, accept: string, listener: Listener, stop: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const id = ++lastId;
    const leave = () => end();
    const end = (error?: Error) => {
      channels.delete(id);
      stop.removeEventListener("abort", leave);
      tell({ op: "close", id });
      if (error) reject(error);
      else resolve();
    };
    const opening = { op: "open", id, path, accept, bytes: WINDOW_BYTES } as const;
    stop.addEventListener("abort", leave);
    channels.set(id, { opening, listener, end });
    tell(opening);
  });
}

/** Keeps the socket open for as long as there is a token. */
export async function keepConnected(): Promise<void> {
  for (let failures = 1; token.value; failures++) {
    if (await connect(token.value)) failures = 1;
    isReconnecting.value = true;
    await pause(backoffMs(RECONNECT, failures));
  }
}

/** Resolves when the connection is over, with whether it ever opened. */
function connect(bearer: string): Promise<boolean> {
  const encoded = btoa(bearer).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  const attempt = new WebSocket(`wss://${location.host}${SHARED_SOCKET_PATH}`, [
    "watches.reddwarf.io",
    `base64url.bearer.authorization.k8s.io.${encoded}`,
  ]);
  return new Promise((resolve) => {
    let wasHeard = true;
    const watchdog = setInterval(() => {
      if (!wasHeard) end();
      wasHeard = channels.size === 0;
    }, SILENCE_MS_MAX);
    const forgetToken = token.subscribe((value) => {
      if (!value) attempt.close();
    });
    const end = () => {
      const wasOpen = socket === attempt;
      clearInterval(watchdog);
      forgetToken();
      socket = undefined;
      attempt.onclose = null;
      attempt.close();
      if (wasOpen) for (const channel of channels.values()) channel.end();
      resolve(wasOpen);
    };
    attempt.onopen = () => {
      socket = attempt;
      isReconnecting.value = false;
      for (const { opening } of channels.values()) tell(opening);
    };
    attempt.onmessage = ({ data }: MessageEvent<string>) => {
      wasHeard = true;
      receive(data);
    };
    attempt.onclose = end;
  });
}

function receive(text: string): void {
  const delivery = JSON.parse(text) as WatchDelivery<unknown>;
  const channel = channels.get(delivery.id);
  if ("ended" in delivery) channel?.end();
  else if (channel) {
    tell({ op: "credit", id: delivery.id, bytes: new TextEncoder().encode(text).length });
    for (const event of delivery.events) {
      if (event.type === "ERROR") channel.end(StatusError.from(event.object));
      else channel.listener(event);
    }
  }
}

function tell(command: WatchCommand): void {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(command));
}
