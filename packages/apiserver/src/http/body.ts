import type { IncomingMessage } from "node:http";
import { StatusError } from "@reddwarf/core";
import { badRequest } from "../rest/errors";
import { OBJECT_BYTES_MAX } from "../store/store";

/** Refuses a body that is too large as soon as that is known, without holding it. */
export function readBody(request: IncomingMessage, bytesMax = OBJECT_BYTES_MAX): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = () => {
      // The rest is read and dropped, so that the client gets to see the answer.
      request.off("data", collect).resume();
      reject(
        new StatusError(
          413,
          "RequestEntityTooLarge",
          `Request entity too large: the limit of a body is ${bytesMax} bytes`,
        ),
      );
    };
    const chunks: Buffer[] = [];
    let bytes = 0;
    const collect = (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > bytesMax) refuse();
      else chunks.push(chunk);
    };
    request.on("data", collect);
    request.on("end", () => resolve(chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks)));
    request.on("error", () => reject(badRequest("the request's body was cut short")));
    if (Number(request.headers["content-length"]) > bytesMax) refuse();
  });
}

export function mediaTypeOf({ headers }: IncomingMessage): string {
  const [type = ""] = (headers["content-type"] ?? "").split(";");
  return type.trim().toLowerCase() || "application/json";
}
