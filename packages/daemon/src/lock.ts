// Locks on a directory. Node has no flock, so a holder listens on a socket, which the kernel closes however it dies, and
// an empty file marks that socket. The mark is made once it listens, and no name is used twice, so whoever finds a
// silent one may remove it. Everyone makes their mark before they look for others': of two, at least one sees the other.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { chmod, readdir, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isListening, socketPath } from "./unix-socket";

const BACK_OFF_MS_MAX = 20;

export interface Lock {
  readonly directory: string;
  readonly name: string;
}

export type Release = () => void;

interface Holder {
  readonly socket: string;
  readonly isSharing: boolean;
}

/** Holds it alone, until it is released or this process ends. Undefined if another has it. */
export async function takeLock(lock: Lock, onRequest?: () => void): Promise<Release | undefined> {
  while (!(await holderOf(lock))) {
    const own = await mark(lock, "sole", onRequest);
    if ((await holders(lock)).every(({ socket }) => socket === own.socket)) return own.release;
    // Those who came together all step back. None gives up unless it then sees another, so one is left to win.
    own.release();
    await sleep(Math.random() * BACK_OFF_MS_MAX);
  }
  return undefined;
}

/** Holds it with any others who share it. Undefined if one has taken it. */
export async function shareLock(lock: Lock): Promise<Release | undefined> {
  const { release } = await mark(lock, "shared");
  if ((await holders(lock)).every(({ isSharing }) => isSharing)) return release;
  release();
  return undefined;
}

/** The socket of a holder, if there is one. Whatever is written to it calls that holder's `onRequest`. */
export async function holderOf(lock: Lock): Promise<string | undefined> {
  return (await holders(lock))[0]?.socket;
}

const socketOf = (directory: string, id: string) => socketPath(directory, `.${id}.sock`);

async function mark({ directory, name }: Lock, mode: "sole" | "shared", onRequest?: () => void) {
  const id = randomBytes(6).toString("hex");
  const [socket, path] = [await socketOf(directory, id), join(directory, `.${name}.${mode}.${id}`)];
  const server = createServer((caller) =>
    caller.on("error", () => caller.destroy()).once("data", () => onRequest?.()),
  );
  await once(server.listen(socket).unref(), "listening");
  await chmod(socket, 0o600);
  await writeFile(path, "", { mode: 0o600 });
  const release = () => {
    server.close();
    rmSync(path, { force: true });
  };
  return { socket, release };
}

async function holders({ directory, name }: Lock): Promise<Holder[]> {
  const living = [];
  for (const entry of await readdir(directory)) {
    const [, marked, mode, id = ""] = /^\.(\w+)\.(sole|shared)\.([0-9a-f]{12})$/.exec(entry) ?? [];
    if (marked !== name) continue;
    const socket = await socketOf(directory, id);
    if (await isListening(socket)) living.push({ socket, isSharing: mode === "shared" });
    else for (const path of [socket, join(directory, entry)]) rmSync(path, { force: true });
  }
  return living;
}
