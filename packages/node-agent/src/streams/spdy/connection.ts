import type { Duplex } from "node:stream";
import { Channel, HEARTBEAT_MS, ProtocolError, Valve } from "../channel";
import { Control, encodeFrame, FIN, type Frame, FrameReader } from "./frames";
import { HeaderCodec } from "./headers";

const STREAMS_MAX = 2048;
/** A client that asks and asks but never reads must not fill our memory with answers. */
const UNSENT_CONTROLS_MAX = 4 * STREAMS_MAX;
const ResetCode = { refused: 3, cancelled: 5 };
const SYN_STREAM_HEAD_BYTES = 10;
const NOTHING = Buffer.alloc(0);

/** A stream that the client has opened. It waits until that is accepted, or its channel is destroyed. */
export interface OfferedStream {
  readonly headers: ReadonlyMap<string, string>;
  readonly channel: Channel;
  accept(): void;
}

/**
 * The server's side of SPDY/3.1, as far as Kubernetes uses it: only the client opens streams, and nobody
 * keeps to flow-control windows.
 */
export class SpdyConnection {
  private readonly channels = new Map<number, Channel>();
  private readonly headers = new HeaderCodec();
  private readonly valve: Valve;
  private lastStreamId = 0;
  private unsentControls = 0;

  constructor(
    private readonly transport: Duplex,
    private readonly onStream: (stream: OfferedStream) => void,
  ) {
    this.valve = new Valve(transport);
    // A server's pings have even ids.
    const ping = () => this.unsentControls === 0 && this.sendControl(Control.ping, words(2));
    const heartbeat = setInterval(ping, HEARTBEAT_MS);
    const reader = new FrameReader();
    transport
      .on("data", (chunk: Buffer) => {
        try {
          if (transport.writable) for (const frame of reader.read(chunk)) this.handle(frame);
        } catch (error) {
          transport.destroy(error as Error);
        }
      })
      .on("end", () => transport.destroy())
      .on("close", () => {
        clearInterval(heartbeat);
        for (const channel of this.channels.values()) channel.destroy();
      });
  }

  /** Leaves the last step to the client: closing with input unread would discard output still on its way. */
  end(): void {
    this.transport.end();
    for (const channel of this.channels.values()) channel.destroy();
  }

  private handle(frame: Frame): void {
    const { flags, payload } = frame;
    if (frame.kind === "data") {
      this.deliver(frame.streamId, flags, payload);
      return;
    }
    if (payload.length < 4) throw new ProtocolError("a control frame is cut short");
    const id = payload.readUInt32BE();
    if (frame.type === Control.synStream) {
      this.open(id, this.headers.decode(payload.subarray(SYN_STREAM_HEAD_BYTES)));
      this.deliver(id, flags, NOTHING);
    } else if (frame.type === Control.headers) {
      // They mean nothing to us, but later blocks refer back to them.
      this.headers.decode(payload.subarray(4));
      this.deliver(id, flags, NOTHING);
    } else if (frame.type === Control.reset) {
      const channel = this.channels.get(id);
      this.channels.delete(id);
      channel?.destroy();
    } else if (frame.type === Control.ping && id % 2 === 1) this.sendControl(Control.ping, words(id));
  }

  private deliver(streamId: number, flags: number, payload: Buffer): void {
    const channel = this.channels.get(streamId);
    channel?.receive(payload);
    if (flags & FIN) channel?.receiveEnd();
  }

  private open(id: number, headers: ReadonlyMap<string, string>): void {
    if (id % 2 === 0 || id <= this.lastStreamId || id >= 2 ** 31)
      throw new ProtocolError(`${id} can't be the id of a new stream`);
    this.lastStreamId = id;
    if (this.channels.size >= STREAMS_MAX) {
      this.sendControl(Control.reset, words(id, ResetCode.refused));
      return;
    }

    const sendData = (flags: number, payload: Buffer, onSent?: () => void) =>
      this.send({ kind: "data", streamId: id, flags, payload }, onSent);
    const channel = new Channel(
      { send: (bytes, onSent) => sendData(0, bytes, onSent), finish: () => sendData(FIN, NOTHING) },
      this.valve,
    );
    this.channels.set(id, channel);
    channel.on("close", () => {
      const isComplete = channel.writableFinished && channel.hasAllInput;
      if (this.channels.delete(id) && !isComplete)
        this.sendControl(Control.reset, words(id, ResetCode.cancelled));
    });
    const accept = () =>
      this.sendControl(Control.synReply, Buffer.concat([words(id), this.headers.encodeEmpty()]));
    this.onStream({ headers, channel, accept });
  }

  private sendControl(type: number, payload: Buffer): void {
    if (++this.unsentControls > UNSENT_CONTROLS_MAX)
      this.transport.destroy(new ProtocolError("the client does not read its answers"));
    this.send({ kind: "control", type, flags: 0, payload }, () => this.unsentControls--);
  }

  private send(frame: Frame, onSent?: () => void): void {
    if (this.transport.writable) this.transport.write(encodeFrame(frame), onSent);
    else onSent?.();
  }
}

function words(...values: number[]): Buffer {
  const bytes = Buffer.alloc(4 * values.length);
  values.forEach((value, index) => bytes.writeUInt32BE(value, 4 * index));
  return bytes;
}
