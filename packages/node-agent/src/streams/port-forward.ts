import type { Duplex } from "node:stream";
import { finished } from "node:stream/promises";
import type { WebSocket } from "ws";
import type { Channel } from "./channel";
import { SocketChannels } from "./socket-channels";
import { type OfferedStream, SpdyConnection } from "./spdy/connection";

/** The pod at the far end. */
export interface ForwardTarget {
  readonly isRunning: () => boolean;
  readonly connect: (port: number) => Promise<Duplex>;
}

export function parsePort(text: string | undefined): number | undefined {
  return /^[1-9]\d{0,4}$/.test(text ?? "") && Number(text) <= 65_535 ? Number(text) : undefined;
}

/** For each connection the client opens an `error` stream, and then a `data` stream with the same request id. */
export function forwardStreams(transport: Duplex, target: ForwardTarget): void {
  const unpaired = new Map<string | undefined, Channel>();
  new SpdyConnection(transport, (stream) => {
    const { headers, channel } = stream;
    const [type, requestId] = [headers.get("streamtype"), headers.get("requestid")];
    const [errors, port] = [unpaired.get(requestId), parsePort(headers.get("port"))];
    if (type === "error" && !errors) {
      stream.accept();
      unpaired.set(requestId, channel.resume());
      channel.on("close", () => unpaired.get(requestId) === channel && unpaired.delete(requestId));
    } else if (type === "data" && errors && port) {
      unpaired.delete(requestId);
      void forwardStream(stream, port, target).then((problem) => errors.end(problem));
    } else channel.destroy();
  });
}

/**
 * Resolves with the text for the error stream. On any such text kubectl gives up all its ports, so that is
 * kept for a pod that has ended. A connection that fails is refused, which kubectl reports and outlives.
 */
async function forwardStream(stream: OfferedStream, port: number, target: ForwardTarget) {
  if (!target.isRunning()) {
    stream.accept();
    stream.channel.resume().end();
    return "the pod is no longer running";
  }
  const socket = await target.connect(port).catch(() => undefined);
  if (socket && !stream.channel.destroyed) stream.accept();
  if (socket) await join(stream.channel, socket);
  else stream.channel.destroy();
  return undefined;
}

/** One connection to each port. Port n has the channels 2n for data and 2n + 1 for errors. */
export async function forwardChannels(socket: WebSocket, ports: readonly number[], target: ForwardTarget) {
  const channels = new SocketChannels(socket);
  const forwardings = ports.map(async (port, index) => {
    const [data, errors] = [channels.open(2 * index), channels.open(2 * index + 1).resume()];
    const label = Buffer.alloc(2);
    label.writeUInt16LE(port);
    for (const channel of [data, errors]) channel.write(label);
    try {
      await join(data, await target.connect(port));
    } catch (error) {
      errors.write((error as Error).message);
    }
    data.resume();
    await finished(errors.end(), { readable: false }).catch(() => undefined);
  });
  await Promise.all(forwardings);
  channels.end();
}

/** Resolves once all that the pod has to say is sent. Each direction ends on its own. */
async function join(channel: Channel, socket: Duplex): Promise<void> {
  if (channel.destroyed) return void socket.destroy();
  channel.on("close", () => {
    // Unless it was cut off, the socket may have input left to write.
    if (!channel.readableEnded || !channel.writableFinished) socket.destroy();
  });
  socket.on("error", () => socket.destroy());
  // Ended and not reset, since a reset makes clients drop what they have not read yet.
  socket.on("close", () => channel.unpipe(socket).resume().end());
  channel.pipe(socket).pipe(channel);
  await finished(channel, { readable: false }).catch(() => undefined);
}
