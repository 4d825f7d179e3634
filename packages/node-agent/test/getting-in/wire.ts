// Clients that speak the protocols by hand, and so can speak them wrongly.
import { once } from "node:events";
import https from "node:https";
import { constants, deflateSync } from "node:zlib";
import WebSocket from "ws";
import { encodeFrame } from "../../src/streams/spdy/frames";
import { DICTIONARY } from "../../src/streams/spdy/headers";

export function word(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

export function headerBlock(headers) {
  const texts = Object.entries(headers).flat();
  return Buffer.concat([
    word(texts.length / 2),
    ...texts.flatMap((text) => [word(text.length), Buffer.from(text)]),
  ]);
}

/** The frame that opens a connection's first stream. */
export function firstStream(id, block, dictionary = DICTIONARY) {
  const compressed = deflateSync(block, { dictionary, finishFlush: constants.Z_SYNC_FLUSH });
  const payload = Buffer.concat([word(id), Buffer.alloc(6), compressed]);
  return encodeFrame({ kind: "control", type: 1, flags: 0, payload });
}

/** Resolves with the socket, once it has switched protocols. */
export async function upgraded({ server, ca, token }, path, offer) {
  const headers = { authorization: `Bearer ${token}`, connection: "Upgrade", ...offer };
  const [, socket] = await once(https.get(server + path, { ca, headers, agent: false }), "upgrade");
  return socket.on("error", () => undefined);
}

/** A WebSocket that keeps what has come on each channel. */
export async function channelSocket({ server, ca, token }, path, protocols) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const socket = new WebSocket(server + path, protocols, { ca, headers });
  const received = {};
  socket.on(
    "message",
    (bytes) => (received[bytes[0]] = (received[bytes[0]] ?? "") + bytes.toString("latin1", 1)),
  );
  const closed = new Promise((resolve) => socket.on("close", resolve));
  await once(socket, "open");
  const send = (channel, text) => socket.send(Buffer.concat([Buffer.of(channel), Buffer.from(text)]));
  return { socket, received, closed, send };
}
