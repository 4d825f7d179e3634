// Many watches on one WebSocket. The messages are described beside SHARED_SOCKET_PATH.
import { Writable } from "node:stream";
import { isJsonObject, StatusError, type WatchCommand } from "@reddwarf/core";
import type { WebSocket } from "ws";
import { badRequest } from "../../rest/errors";
import type { WatchReply } from "../../rest/request";
import type { Exchange } from "../exchange";
import type { Presenter } from "../presenter";
import { abandon, pump, type Tenure } from "./serve-watch";
import { acceptWebSocket, asksForWebSocket, type Frame, type WatchTransport } from "./transports";

/** Authorizes and opens one watch, or throws. */
type Opener = (
  path: string,
  accept: string | undefined,
) => Promise<{ reply: WatchReply; presenter: Presenter; tenure: Tenure }>;

const WATCHES_MAX = 1000;
/** Watches wait for the socket, so only a client that keeps opening new ones and doesn't read gets here. */
const UNSENT_BYTES_MAX = 64 * 2 ** 20;
const CLOSE_CODES = { goingAway: 1001, policyViolation: 1008 };
const [COMMA, EVENTS_END] = [Buffer.from(","), Buffer.from("]}")];

export function serveSharedSocket(exchange: Exchange, signal: AbortSignal, open: Opener): void {
  if (!asksForWebSocket(exchange)) throw badRequest("this path is for a WebSocket");
  acceptWebSocket(exchange, (socket) => {
    const channels = new Map<number, Channel>();

    function start({ id, path, accept, bytes }: WatchCommand & { op: "open" }): void {
      const channel = new Channel(id, socket, bytes);
      const isOneTooMany = channels.size >= WATCHES_MAX;
      channels.set(id, channel);
      channel.stream.once("close", () => channels.delete(id));
      if (isOneTooMany) {
        channel.refuse(badRequest(`a socket carries at most ${WATCHES_MAX} watches`));
        return;
      }
      open(path, accept).then(
        ({ reply, presenter, tenure }) =>
          channel.stream.destroyed ? abandon(reply, tenure) : pump(channel, reply, presenter, tenure),
        (error: unknown) =>
          channel.refuse(
            error instanceof StatusError ? error : new StatusError(500, "InternalError", String(error)),
          ),
      );
    }

    socket.on("message", (data: Buffer) => {
      const command = parseCommand(data);
      const channel = command && channels.get(command.id);
      if (socket.bufferedAmount > UNSENT_BYTES_MAX) socket.terminate();
      else if (!command) socket.close(CLOSE_CODES.policyViolation, "not an open, credit or close command");
      else if (command.op === "credit") channel?.addCredit(command.bytes);
      else if (command.op === "close") channel?.stream.destroy();
      else if (channel) socket.close(CLOSE_CODES.policyViolation, "that id is in use");
      else start(command);
    });

    // The watches hear the signal too, and first send their last bookmarks.
    const leave = () => setImmediate(() => socket.close(CLOSE_CODES.goingAway));
    signal.addEventListener("abort", leave);
    socket.once("close", () => {
      signal.removeEventListener("abort", leave);
      for (const { stream } of channels.values()) stream.destroy();
    });
  });
}

/** One watch's share of the socket. To the watch it looks like a connection that is slow when credit runs out. */
class Channel implements WatchTransport {
  readonly stream: Writable;
  private readonly opening: Buffer;
  private awaitingCredit: (() => void) | undefined;

  constructor(
    id: number,
    socket: WebSocket,
    private creditBytes: number,
  ) {
    this.opening = Buffer.from(`{"id":${id},"events":[`);
    this.stream = new Writable({
      highWaterMark: 1,
      write: (message: Buffer, _encoding, done) => {
        socket.send(message, { binary: false }, () => {
          this.awaitingCredit = done;
          this.addCredit(-message.length);
        });
      },
    });
    this.stream.once("close", () => socket.send(`{"id":${id},"ended":true}`, () => undefined));
  }

  addCredit(bytes: number): void {
    this.creditBytes += bytes;
    const done = this.awaitingCredit;
    if (this.creditBytes <= 0 && !this.stream.writableEnded) return;
    this.awaitingCredit = undefined;
    done?.();
  }

  send(frames: readonly Frame[]): void {
    const pieces = [this.opening];
    for (const { json } of frames) if (json.length > 0) pieces.push(...json, COMMA);
    if (pieces.length > 1) this.stream.write(Buffer.concat(pieces.with(-1, EVENTS_END)));
  }

  /** Ending takes no credit. */
  end(): void {
    this.stream.end();
    this.addCredit(0);
  }

  refuse(error: StatusError): void {
    if (this.stream.destroyed) return;
    this.send([
      {
        json: [Buffer.from(JSON.stringify({ type: "ERROR", object: error.toStatus() }))],
        revision: undefined,
      },
    ]);
    this.end();
  }
}

function parseCommand(data: Buffer): WatchCommand | undefined {
  let command: unknown;
  try {
    command = JSON.parse(data.toString());
  } catch {
    return undefined;
  }
  if (!isJsonObject(command) || !Number.isSafeInteger(command.id)) return undefined;
  const { op, path, accept = "", bytes } = command;
  const hasBytes = Number.isSafeInteger(bytes) && Number(bytes) > 0;
  const isOpen = op === "open" && typeof path === "string" && typeof accept === "string";
  return op === "close" || (hasBytes && (op === "credit" || isOpen)) ? (command as WatchCommand) : undefined;
}
