// The client of an exec or an attach, whichever protocol it speaks.
import type { Duplex, Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import type { WebSocket } from "ws";
import type { Call } from "../server/route";
import { type Channel, ProtocolError } from "./channel";
import { SocketChannels } from "./socket-channels";
import { SpdyConnection } from "./spdy/connection";
import { upgrade } from "./upgrade";

const VERSIONS = ["v5.channel.k8s.io", "v4.channel.k8s.io"];
/** In the order of their numbers on a WebSocket. `error` carries the Status with which a session ends. */
const STREAM_NAMES = ["stdin", "stdout", "stderr", "error", "resize"] as const;
const OPENING_MS_MAX = 30_000;

type StreamName = (typeof STREAM_NAMES)[number];

export interface StreamOptions {
  readonly stdin: boolean;
  readonly stdout: boolean;
  readonly stderr: boolean;
  readonly tty: boolean;
}

export interface RemoteClient {
  readonly stdin?: Readable;
  readonly stdout?: Writable;
  readonly stderr?: Writable;
  readonly resize?: Readable;
  /** Sends what output is left, then the Status, and ends the connection. */
  finish(status: object): Promise<void>;
}

interface Opened {
  readonly channels: ReadonlyMap<string, Channel>;
  readonly connection: { end(): void };
}

/** Resolves once the client has opened all the streams that it asked for. */
export async function acceptClient(call: Call, options: StreamOptions): Promise<RemoteClient> {
  const isWanted = { ...options, error: true, resize: options.tty };
  const names = STREAM_NAMES.filter((name) => isWanted[name]);
  const upgraded = upgrade(call, { websocket: VERSIONS, spdy: VERSIONS });
  const { channels, connection } =
    upgraded.kind === "spdy"
      ? await awaitStreams(upgraded.transport, names)
      : openChannels(upgraded.socket, names);

  const outputs = ["stdout", "stderr", "error"].flatMap((name) => channels.get(name) ?? []);
  // Nothing should come on these, and what does must not stall the connection.
  for (const output of outputs) output.resume();
  return {
    ...Object.fromEntries(channels),
    async finish(status) {
      for (const output of outputs) {
        output.end(output === channels.get("error") ? JSON.stringify(status) : undefined);
        await finished(output, { readable: false }).catch(() => undefined);
      }
      connection.end();
    },
  };
}

function openChannels(socket: WebSocket, names: readonly StreamName[]): Opened {
  const connection = new SocketChannels(socket);
  const channels = new Map(names.map((name) => [name, connection.open(STREAM_NAMES.indexOf(name))]));
  // An empty message on the first channel of output tells clients that the session is up.
  socket.send(Buffer.of(STREAM_NAMES.findIndex((name) => name !== "stdin" && channels.has(name))));
  return { channels, connection };
}

function awaitStreams(transport: Duplex, names: readonly string[]): Promise<Opened> {
  return new Promise((resolve, reject) => {
    const giveUp = () => transport.destroy(new ProtocolError("the client did not open its streams in time"));
    const timer = setTimeout(giveUp, OPENING_MS_MAX);
    transport.on("close", () => {
      clearTimeout(timer);
      reject(new Error("the client left"));
    });
    const channels = new Map<string, Channel>();
    const connection = new SpdyConnection(transport, (stream) => {
      const name = stream.headers.get("streamtype") ?? "";
      if (!names.includes(name) || channels.has(name)) return void stream.channel.destroy();
      stream.accept();
      if (channels.set(name, stream.channel).size < names.length) return;
      clearTimeout(timer);
      resolve({ channels, connection });
    });
  });
}
