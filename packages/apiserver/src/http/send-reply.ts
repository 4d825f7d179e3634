import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { StatusError } from "@reddwarf/core";
import type { Reply, WatchReply } from "../rest/request";
import type { Form } from "./accept";
import type { Exchange } from "./exchange";
import { presenterFor } from "./presenter";
import { listPieces, sendList } from "./send-list";
import { splice } from "./splice";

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
    const pieces = listPieces(presenterFor(reply.kind, form), reply.page);
    if (form.yaml) await sendYaml(exchange, 200, Buffer.concat([...pieces]));
    else await sendList(exchange, pieces);
  } else {
    const json =
      reply.type === "json"
        ? Buffer.from(JSON.stringify(reply.value))
        : presenterFor(reply.kind, form).object(reply.object);
    if (form.yaml) await sendYaml(exchange, reply.code, json);
    else exchange.send(reply.code, json);
  }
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
