import { constants, existsSync, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import type { Writable } from "node:stream";

/** Opens the FIFO from which a container reads. Once that is removed, its supervisor no longer holds it open. */
export function openFifoInput(directory: string, isLast: boolean): Writable {
  const path = join(directory, "stdin");
  if (!existsSync(path)) throw new Error("the container's input went to the first client that attached");
  const fd = openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
  if (isLast) rmSync(path);
  const input = new Socket({ fd, readable: false, writable: true });
  return input.on("error", () => input.destroy());
}
