import { createReadStream } from "node:fs";
import { UserError } from "@reddwarf/daemon";

/** A file that the user named, or with `-` standard input. */
export async function readInput(filename: string, mibMax = 3): Promise<Buffer> {
  const input: AsyncIterable<Buffer> = filename === "-" ? process.stdin : createReadStream(filename);
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of input) {
    bytes += chunk.length;
    if (bytes > mibMax * 2 ** 20) throw new UserError(`it is larger than ${mibMax} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
