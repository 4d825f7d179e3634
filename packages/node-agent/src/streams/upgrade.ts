import type { Duplex } from "node:stream";
import { createWebSocketStream, type WebSocket, WebSocketServer } from "ws";
import { type Call, HttpError } from "../server/route";
import { HEARTBEAT_MS } from "./channel";

const SPDY = "SPDY/3.1";
/** A WebSocket whose subprotocol starts like this carries the bytes of a SPDY connection. */
const TUNNEL_PREFIX = `${SPDY}+`;
const MESSAGE_BYTES_MAX = 16 * 2 ** 20;
/** For a client to read what is on its way. One that writes into a pager can take long. */
const CLOSING_MS_MAX = 3_600_000;

export type Upgraded =
  | { readonly kind: "channels"; readonly socket: WebSocket }
  | { readonly kind: "spdy"; readonly transport: Duplex };

/** The subprotocols that a route speaks. The client's order decides among them. */
export interface Protocols {
  readonly websocket: readonly string[];
  readonly spdy: readonly string[];
}

/** Switches the call's connection to the protocol that it asks for. From here on, there is no HTTP answer. */
export function upgrade(call: Call, protocols: Protocols): Upgraded {
  const { request, upgradeHead: head, logger } = call;
  const { socket, headers } = request;
  const wanted = head && headers.upgrade?.toLowerCase();
  if (!head || (wanted !== "websocket" && wanted !== SPDY.toLowerCase()))
    throw new HttpError(400, `this needs an upgrade to WebSocket or ${SPDY}`);
  if (!socket.readable || !socket.writable) throw new HttpError(400, "the caller has left");
  const onError = (error: Error) => logger.debug({ error: error.message }, "a stream was cut off");

  if (wanted !== "websocket") {
    const protocol = choose(headers["x-stream-protocol-version"], protocols.spdy);
    socket.on("error", onError).unshift(head);
    socket.write(
      "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n" +
        `Upgrade: ${SPDY}\r\nX-Stream-Protocol-Version: ${protocol}\r\n\r\n`,
    );
    return { kind: "spdy", transport: socket };
  }
  const protocol = choose(headers["sec-websocket-protocol"], protocols.websocket);
  const webSocket = acceptWebSocket(call, head, protocol).on("error", onError);
  return protocol.startsWith(TUNNEL_PREFIX)
    ? { kind: "spdy", transport: createWebSocketStream(webSocket).on("error", onError) }
    : { kind: "channels", socket: webSocket };
}

export const tunnelled = (protocol: string) => TUNNEL_PREFIX + protocol;

function choose(offer: string | string[] | undefined, known: readonly string[]): string {
  const chosen = String(offer)
    .split(/ *, */)
    .find((name) => known.includes(name));
  if (!chosen) throw new HttpError(400, `the client must offer one of the protocols ${known.join(", ")}`);
  return chosen;
}

function acceptWebSocket({ request }: Call, head: Buffer, protocol: string): WebSocket {
  const options = {
    noServer: true,
    clientTracking: false,
    autoPong: false,
    maxPayload: MESSAGE_BYTES_MAX,
    closeTimeout: CLOSING_MS_MAX,
    handleProtocols: () => protocol,
  };
  // Without a hook to verify the client, ws answers at once.
  const outcome: { socket?: WebSocket; problem?: Error } = {};
  new WebSocketServer(options)
    .on("wsClientError", (problem) => (outcome.problem = problem))
    .handleUpgrade(request, request.socket, head, (socket) => (outcome.socket = socket));
  if (!outcome.socket) throw new HttpError(400, outcome.problem?.message ?? "the caller has left");
  keepAlive(outcome.socket);
  // ws waits for a client that broke the protocol to hang up, and that one may never.
  return outcome.socket.on("error", () => request.socket.destroySoon());
}

/** kubectl gives up after a minute without a pong, and while input is paused we don't see its pings. */
function keepAlive(socket: WebSocket): void {
  let isPongUnsent = false;
  const pong = (data?: Buffer) => {
    if (isPongUnsent) return;
    isPongUnsent = true;
    socket.pong(data, false, () => (isPongUnsent = false));
  };
  const heartbeat = setInterval(pong, HEARTBEAT_MS);
  socket.on("ping", pong).on("close", () => clearInterval(heartbeat));
}
