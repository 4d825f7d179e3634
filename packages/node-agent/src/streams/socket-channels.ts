import type { WebSocket } from "ws";
import { Channel, Valve } from "./channel";

/** Since v5.channel.k8s.io, the message `[255, n]` ends the input of channel n. */
const END_OF_CHANNEL = 255;
const CLOSE_NORMAL = 1000;
const CLOSE_PROTOCOL_ERROR = 1002;

/** Numbered channels on a WebSocket: a message's first byte says which one it belongs to. */
export class SocketChannels {
  private readonly channels = new Map<number, Channel>();
  private readonly valve: Valve;

  constructor(private readonly socket: WebSocket) {
    this.valve = new Valve(socket);
    socket
      .on("message", (message: Buffer) => this.deliver(message))
      .on("close", () => this.destroyChannels());
  }

  /** Input for a channel that was not opened is dropped. */
  open(number: number): Channel {
    const prefix = Buffer.of(number);
    const channel = new Channel(
      { send: (bytes, onSent) => this.socket.send(Buffer.concat([prefix, bytes]), onSent) },
      this.valve,
    );
    this.channels.set(number, channel);
    return channel;
  }

  end(): void {
    this.socket.close(CLOSE_NORMAL);
    this.destroyChannels();
  }

  private deliver(message: Buffer): void {
    const [number, ended] = message;
    if (number === undefined) return;
    if (number !== END_OF_CHANNEL) this.channels.get(number)?.receive(message.subarray(1));
    else if (message.length === 2) this.channels.get(ended ?? 0)?.receiveEnd();
    else {
      this.socket.close(CLOSE_PROTOCOL_ERROR, "the end of a channel takes two bytes");
      this.destroyChannels();
    }
  }

  private destroyChannels(): void {
    for (const channel of this.channels.values()) channel.destroy();
  }
}
