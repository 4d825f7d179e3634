// Many watches on one WebSocket. Each message is JSON text, and names its watch by an id that the client chose.
import type { WatchEvent } from "./watch-event";

export const SHARED_SOCKET_PATH = "/apis/reddwarf.io/v1alpha1/watches";

/** The server sends a watch's events while it has credit, and takes the bytes of each message off that. */
export type WatchCommand =
  | {
      readonly op: "open";
      readonly id: number;
      readonly path: string;
      readonly accept?: string;
      readonly bytes: number;
    }
  | { readonly op: "credit"; readonly id: number; readonly bytes: number }
  | { readonly op: "close"; readonly id: number };

/** A refusal is an ERROR event. */
export type WatchDelivery<T> =
  | { readonly id: number; readonly events: readonly WatchEvent<T>[] }
  | { readonly id: number; readonly ended: true };
