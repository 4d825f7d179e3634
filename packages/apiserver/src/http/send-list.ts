import type { ServerResponse } from "node:http";
import { setImmediate } from "node:timers/promises";
import type { ListPage } from "../rest/request";
import type { Exchange } from "./exchange";
import type { Presenter } from "./presenter";

const CHUNK_BYTES = 256 * 1024;
const [FIRST_ITEM, NEXT_ITEM, LIST_END] = [Buffer.from("{"), Buffer.from(",{"), Buffer.from("]}\n")];

export function* listPieces(presenter: Presenter, { items, metadata }: ListPage): Generator<Buffer> {
  yield Buffer.from(presenter.listHead(metadata));
  for (const item of items) {
    yield item === items[0] ? FIRST_ITEM : NEXT_ITEM;
    yield presenter.itemTail(item);
  }
  yield LIST_END;
}

/**
 * A list of any size goes through one buffer, and other requests get their turn whenever that is full. A new buffer
 * for each chunk would make V8 collect the whole heap at every 64 MiB.
 */
export async function sendList(exchange: Exchange, pieces: Iterable<Buffer>): Promise<void> {
  const { response } = exchange;
  let chunk: Buffer | undefined;
  let [waiting, bytes] = [[] as Buffer[], 0];
  for (const piece of pieces) {
    if (bytes + piece.length > CHUNK_BYTES) {
      if (!chunk) exchange.writeHead(200, "application/json");
      if (!chunk || chunk.length < bytes) chunk = Buffer.allocUnsafe(Math.max(bytes, CHUNK_BYTES));
      let at = 0;
      for (const each of waiting) at += each.copy(chunk, at);
      if (!(await written(response, chunk.subarray(0, at)))) return;
      await setImmediate();
      [waiting, bytes] = [[], 0];
    }
    waiting.push(piece);
    bytes += piece.length;
  }
  if (chunk) response.end(Buffer.concat(waiting));
  else exchange.send(200, Buffer.concat(waiting));
}

/** Resolves when the bytes are no longer needed, with false if the client has gone. */
function written(response: ServerResponse, bytes: Buffer): Promise<boolean> {
  const { socket } = response.req;
  return new Promise((resolve) => {
    const end = () => {
      socket.off("close", end);
      resolve(!socket.destroyed);
    };
    socket.on("close", end);
    if (socket.destroyed) end();
    else response.write(bytes, end);
  });
}
