// A cluster's network namespace is pinned to a file in its data directory, so it needs no process to last.
import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { UserError } from "@reddwarf/daemon";

const PIN = `
PATH=$PATH:/usr/sbin:/sbin
nsenter "--net=$1" ip link set lo up 2>/dev/null || { : >"$1" && unshare "--net=$1" ip link set lo up; }`;

const pinOf = (dataDir: string) => join(dataDir, "netns");
const ownNamespace = () => statSync("/proc/self/ns/net");

/** Makes it, unless it is there. Resolves with its file. */
export async function ensureOwnNetwork(dataDir: string): Promise<string> {
  await run("make a network namespace", "flock", dataDir, "sh", "-c", PIN, "pin", pinOf(dataDir));
  return pinOf(dataDir);
}

export function isInOwnNetwork(dataDir: string): boolean {
  if (!existsSync(pinOf(dataDir))) return false;
  const [pinned, own] = [statSync(pinOf(dataDir)), ownNamespace()];
  return pinned.dev === own.dev && pinned.ino === own.ino;
}

/** What is left in it goes with it. */
export async function removeOwnNetwork(dataDir: string): Promise<void> {
  const pin = pinOf(dataDir);
  if (!existsSync(pin)) return;
  // After the host has restarted it is a plain file.
  if (statSync(pin).dev === ownNamespace().dev)
    await run("remove the network namespace", "umount", "--lazy", pin);
  await rm(pin);
}

async function run(purpose: string, program: string, ...args: string[]): Promise<void> {
  await promisify(execFile)(program, args).catch((error: unknown) => {
    const { stderr, message } = error as Error & { stderr?: string };
    throw new UserError(`cannot ${purpose}: ${stderr?.trim() || message}`);
  });
}
