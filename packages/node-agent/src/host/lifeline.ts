// A lifeline is a FIFO that a process holds open for writing and never writes to. The kernel closes it however
// the process dies, so anyone can learn of that death at once, without being its parent and without polling.
import { closeSync, constants, existsSync, openSync, readSync } from "node:fs";
import { Socket } from "node:net";
import { errorCode } from "@reddwarf/daemon";

/** Resolves when the holder is gone, and never if the signal fires first. Undefined if it is gone already. */
export function watchLifeline(path: string, signal: AbortSignal): Promise<void> | undefined {
  const fd = openIfHeld(path);
  if (fd === undefined) return undefined;
  return new Promise((resolve) => {
    const line = new Socket({ fd, readable: true, writable: false });
    const letGo = () => line.destroy();
    line.on("error", letGo).on("close", () => {
      signal.removeEventListener("abort", letGo);
      if (!signal.aborted) resolve();
    });
    line.resume();
    if (signal.aborted) letGo();
    else signal.addEventListener("abort", letGo);
  });
}

export function isLifelineHeld(path: string): boolean {
  const fd = openIfHeld(path);
  if (fd !== undefined) closeSync(fd);
  return fd !== undefined;
}

function openIfHeld(path: string): number | undefined {
  if (!existsSync(path)) return undefined;
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    if (readSync(fd, Buffer.alloc(1)) > 0) return fd;
  } catch (error) {
    if (errorCode(error) === "EAGAIN") return fd;
  }
  closeSync(fd);
  return undefined;
}
