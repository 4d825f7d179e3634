// The three ways in which a watch's events travel.
import type { Writable } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { TOKEN_PROTOCOL_PREFIX } from "../../auth/authenticator";
import type { Exchange } from "../exchange";
import { wantsEventStream } from "../resource-url";

/** One event: its JSON in pieces, and where a client resumes after it. */
export interface Frame {
  /** Empty if the frame only moves the client's position. */
  readonly json: readonly Buffer[];
  /** Undefined if it must start afresh. */
  readonly revision: number | undefined;
}

export interface WatchTransport {
  /** Says when the client is slow, has caught up, or is gone. */
  readonly stream: Writable;
  send(frames: readonly Frame[]): void;
  end(): void;
}

const NEWLINE = Buffer.from("\n");
const BLANK_LINE = Buffer.from("\n\n");

/** Calls `use` once the transport is open, or never if the client's handshake is wrong. */
export function openTransport(exchange: Exchange, use: (transport: WatchTransport) => void): void {
  if (asksForWebSocket(exchange))
    acceptWebSocket(exchange, (socket) => use(overWebSocket(socket, exchange.request.socket)));
  else if (wantsEventStream(exchange.request))
    use(overResponse(exchange, "text/event-stream", serverSentEvent));
  else use(overResponse(exchange, "application/json", jsonLine));
}

function jsonLine({ json }: Frame, pieces: Buffer[]): void {
  if (json.length > 0) pieces.push(...json, NEWLINE);
}

/** An empty id makes an EventSource forget its last one. An id without data moves it, and is no event. */
function serverSentEvent({ json, revision }: Frame, pieces: Buffer[]): void {
  pieces.push(Buffer.from(`id: ${revision ?? ""}${json.length > 0 ? "\ndata: " : ""}`), ...json, BLANK_LINE);
}

let latest = { pieces: [] as readonly Buffer[], whole: Buffer.alloc(0) };

/** The watchers of a large audience are mostly sent the same, one after another. */
function joined(pieces: readonly Buffer[]): Buffer {
  const isSame =
    pieces.length === latest.pieces.length && pieces.every((piece, at) => piece === latest.pieces[at]);
  if (!isSame) latest = { pieces, whole: Buffer.concat(pieces) };
  return latest.whole;
}

function overResponse(
  exchange: Exchange,
  contentType: string,
  append: (frame: Frame, pieces: Buffer[]) => void,
): WatchTransport {
  const response = exchange.writeHead(200, contentType);
  response.flushHeaders();
  return {
    stream: response,
    send(frames) {
      const pieces: Buffer[] = [];
      for (const frame of frames) append(frame, pieces);
      response.cork();
      response.write(joined(pieces));
      response.uncork();
    },
    end: () => response.end(),
  };
}

const handshakes = new WebSocketServer({
  noServer: true,
  clientTracking: false,
  // The most that a client has to say is the path of a watch.
  maxPayload: 64 * 1024,
  handleProtocols: (offered) => [...offered].find((name) => !name.startsWith(TOKEN_PROTOCOL_PREFIX)) ?? false,
});

export function asksForWebSocket({ request, upgradeHead }: Exchange): boolean {
  return upgradeHead !== undefined && request.headers.upgrade?.toLowerCase() === "websocket";
}

/** Calls `use` after the handshake, or never if the client's part of it is wrong. */
export function acceptWebSocket(
  { request, response, upgradeHead = Buffer.alloc(0) }: Exchange,
  use: (socket: WebSocket) => void,
): void {
  response.detachSocket(request.socket);
  handshakes.handleUpgrade(request, request.socket, upgradeHead, (socket) => {
    socket.on("error", () => request.socket.destroy());
    use(socket);
  });
}

function overWebSocket(socket: WebSocket, stream: Writable): WatchTransport {
  return {
    stream,
    send(frames) {
      stream.cork();
      for (const { json } of frames) if (json.length > 0) socket.send(Buffer.concat(json), { binary: false });
      stream.uncork();
    },
    end: () => socket.close(1000),
  };
}
