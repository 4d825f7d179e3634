import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { StatusError } from "@reddwarf/core";
import type { ListPage, Reply, WatchReply } from "../rest/request";
import type { Form } from "./accept";
import type { Exchange } from "./exchange";
import { type Presenter, presenterFor } from "./presenter";
import { splice } from "./splice";

const CHUNK_BYTES = 256 * 1024;
const [FIRST_ITEM, NEXT_ITEM, LIST_END] = ["{", ",{", "]}\n"].map((text) => Buffer.from(text)) as [
  Buffer,
  Buffer,
  Buffer,
];

export async function sendReply(
  exchange: Exchange,
  reply: Exclude<Reply, WatchReply>,
  form: Form,
): Promise<void> {
  if (form.fits && form.fits !== reply.type && (reply.type === "list" || reply.type === "object")) {
    const wanted = reply.type === "list" ? "PartialObjectMetadataList" : "PartialObjectMetadata";
    throw new StatusError(406, "NotAcceptable", `the metadata of this answer must be asked for as ${wanted}`);
  }
  if (reply.type === "upgrade") {
    await splice(exchange, reply);
  } else if (reply.type === "nothing") {
    exchange.response.writeHead(204).end();
  } else if (reply.type === "text") {
    exchange.writeHead(200, "text/plain", { "x-content-type-options": "nosniff" }).flushHeaders();
    await streamOut(reply.stream, exchange);
  } else if (reply.type === "list") {
    const chunks = listChunks(presenterFor(reply.kind, form), reply.page);
    if (form.yaml) await sendYaml(exchange, 200, Buffer.concat([...chunks]));
    else await sendChunks(exchange, chunks);
  } else {
    const json =
      reply.type === "json"
        ? Buffer.from(JSON.stringify(reply.value))
        : presenterFor(reply.kind, form).object(reply.object);
    if (form.yaml) await sendYaml(exchange, reply.code, json);
    else exchange.send(reply.code, json);
  }
}

function* listChunks(presenter: Presenter, { items, metadata }: ListPage): Generator<Buffer> {
  let pieces: Buffer[] = [Buffer.from(presenter.listHead(metadata))];
  let bytes = 0;
  for (const item of items) {
    const tail = presenter.itemTail(item);
    pieces.push(item === items[0] ? FIRST_ITEM : NEXT_ITEM, tail);
    bytes += tail.length;
    if (bytes < CHUNK_BYTES) continue;
    yield Buffer.concat(pieces);
    [pieces, bytes] = [[], 0];
  }
  yield Buffer.concat([...pieces, LIST_END]);
}

/** A list of any size takes the memory of a few chunks, and other requests get their turn between them. */
async function sendChunks(exchange: Exchange, chunks: Iterable<Buffer>): Promise<void> {
  async function* takingTurns() {
    for (const chunk of chunks) {
      yield chunk;
      if (chunk.length >= CHUNK_BYTES) await setImmediate();
    }
  }
  exchange.writeHead(200, "application/json");
  await streamOut(Readable.from(takingTurns(), { objectMode: false }), exchange);
}

async function streamOut(source: Readable, { response }: Exchange): Promise<void> {
  // Either side may hang up, which ends both and is no fault of ours. Anything else is.
  await pipeline(source, response).catch((error: unknown) => {
    if (!(error instanceof Error && "code" in error)) throw error;
  });
}

async function sendYaml(exchange: Exchange, code: number, json: Buffer): Promise<void> {
  const { writeYaml } = await import("../codec/yaml");
  exchange.send(code, Buffer.from(writeYaml(JSON.parse(json.toString()))), "application/yaml");
}
