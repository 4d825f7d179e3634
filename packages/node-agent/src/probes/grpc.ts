// One call of grpc.health.v1.Health/Check. Its two messages have one field each, so they are coded here.
import { connect, type IncomingHttpHeaders } from "node:http2";
import type { Connection } from "./actions";

const FRAME_HEADER_BYTES = 5;
const ANSWER_BYTES_MAX = 4096;
const SERVICE_TAG = 0x0a;
const STATUS_TAG = 0x08;
const STATUSES = ["UNKNOWN", "SERVING", "NOT_SERVING", "SERVICE_UNKNOWN"];

export async function checkGrpc(service: string, { socket, port }: Connection): Promise<void> {
  const session = connect(`http://localhost:${port}`, { createConnection: () => socket });
  try {
    const { headers, body } = await new Promise<{ headers: IncomingHttpHeaders; body: Buffer }>(
      (resolve, reject) => {
        const answer = { headers: {}, body: Buffer.alloc(0) };
        const note = (more: IncomingHttpHeaders) => Object.assign(answer.headers, more);
        session
          .on("error", reject)
          .request({
            ":method": "POST",
            ":path": "/grpc.health.v1.Health/Check",
            "content-type": "application/grpc",
            te: "trailers",
          })
          .on("response", note)
          .on("trailers", note)
          .on("data", (chunk: Buffer) => {
            answer.body = Buffer.concat([answer.body, chunk]).subarray(0, ANSWER_BYTES_MAX);
          })
          .on("error", reject)
          .on("close", () => resolve(answer))
          .end(checkRequest(service));
      },
    );
    const code = String(headers["grpc-status"] ?? "none");
    if (code !== "0") throw new Error(`the health check failed with gRPC status ${code}`);
    const status =
      STATUSES[body[FRAME_HEADER_BYTES] === STATUS_TAG ? (body[FRAME_HEADER_BYTES + 1] ?? 0) : 0];
    if (status !== "SERVING") throw new Error(`the service is ${status ?? "UNKNOWN"}`);
  } finally {
    session.destroy();
  }
}

function checkRequest(service: string): Buffer {
  const name = Buffer.from(service);
  const message = Buffer.concat([Buffer.from([SERVICE_TAG, ...varint(name.length)]), name]);
  const header = Buffer.alloc(FRAME_HEADER_BYTES);
  header.writeUInt32BE(message.length, 1);
  return Buffer.concat([header, message]);
}

function varint(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)];
}
