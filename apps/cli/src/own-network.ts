// `up --own-network` runs itself again in a network namespace, which is pinned to a file in the data directory.
// A socket stays in the namespace in which it was made, so the process outside makes those that belong to the
// host, and hands them to the one inside.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { connect, createServer, isIPv4, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import type { ApiserverFlags } from "@reddwarf/apiserver/command";
import { type DaemonFlags, listen, UserError } from "@reddwarf/daemon";
import { refuseRunningCluster } from "./cluster-lock";

type Flags = ApiserverFlags & DaemonFlags & { readonly redisUrl?: string };

/** A port on the host that leads to the same port inside. */
interface Door {
  readonly flag: string;
  readonly host: string;
  readonly port: number;
}

const STOP_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;

const PIN = `
PATH=$PATH:/usr/sbin:/sbin
nsenter "--net=$1" ip link set lo up 2>/dev/null || { : >"$1" && unshare "--net=$1" ip link set lo up; }`;

const pinOf = (dataDir: string) => join(dataDir, "netns");

export function isInOwnNetwork(dataDir: string): boolean {
  if (!existsSync(pinOf(dataDir))) return false;
  const [pinned, own] = [statSync(pinOf(dataDir)), statSync("/proc/self/ns/net")];
  return pinned.dev === own.dev && pinned.ino === own.ino;
}

/** Runs this command line in the cluster's namespace, and ends as it does. */
export async function runInOwnNetwork(flags: Flags): Promise<void> {
  refuseWhatNeedsTheHost(flags);
  const { dataDir } = flags;
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  await refuseRunningCluster(dataDir);
  const doors = [await openDoor({ flag: "--port", host: flags.bind, port: flags.port })];
  if (flags.healthPort !== undefined)
    doors.push(await openDoor({ flag: "--health-port", host: flags.healthBind, port: flags.healthPort }));
  await run("make a network namespace", "flock", dataDir, "sh", "-c", PIN, "pin", pinOf(dataDir));

  const chosenPorts = doors.flatMap(({ door }) => [door.flag, String(door.port)]);
  const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1), ...chosenPorts];
  const inside = spawn("nsenter", [`--net=${pinOf(dataDir)}`, ...command], {
    stdio: ["inherit", "inherit", "inherit", "ipc"],
  });
  for (const { door, server } of doors) inside.send(door, server, () => server.close());
  await endAs(inside);
}

/** For the process inside. */
export function joinTheHost(): void {
  if (!process.send) return;
  // The one outside waits for this one, so it can only have been killed.
  const die = () => process.kill(process.pid, "SIGKILL");
  if (!process.connected) die();
  process.on("disconnect", die).on("message", (door: Door, server) => {
    (server as Server).on("connection", (caller) => relay(caller, door));
  });
}

/** What is left in it goes with it. */
export async function removeOwnNetwork(dataDir: string): Promise<void> {
  const pin = pinOf(dataDir);
  if (!existsSync(pin)) return;
  if (statSync(pin).dev === statSync("/proc/self/ns/net").dev)
    await run("remove the network namespace", "umount", "--lazy", pin);
  await rm(pin);
}

function refuseWhatNeedsTheHost({ bind, advertiseAddress, healthPort, healthBind, redisUrl }: Flags): void {
  if (process.platform !== "linux" || process.getuid?.() !== 0)
    throw new UserError("--own-network needs root on Linux");
  const addresses = {
    "--bind": bind,
    "--advertise-address": advertiseAddress,
    "--health-bind": healthPort === undefined ? undefined : healthBind,
  };
  for (const [flag, address] of Object.entries(addresses)) {
    if (address && !isLoopback(address))
      throw new UserError(`--own-network serves the host's loopback alone, so ${flag} can't be ${address}`);
  }
  if (redisUrl && !redisUrl.startsWith("unix:"))
    throw new UserError("--own-network can't reach a Redis by TCP: give --redis-url unix:///PATH, or none");
}

function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."));
}

async function openDoor(wanted: Door): Promise<{ door: Door; server: Server }> {
  const server = createServer((early) => early.destroy());
  return { door: { ...wanted, port: await listen(server, wanted.host, wanted.port) }, server };
}

function relay(caller: Socket, { host, port }: Door): void {
  const daemon = connect({ host, port });
  for (const [from, to] of [
    [caller, daemon],
    [daemon, caller],
  ] as const) {
    from.allowHalfOpen = true;
    from
      .setNoDelay()
      .on("error", () => to.destroy())
      .pipe(to);
  }
}

async function endAs(child: ChildProcess): Promise<void> {
  const pass = (signal: NodeJS.Signals) => child.kill(signal);
  for (const signal of STOP_SIGNALS) process.on(signal, pass);
  const [code, cause] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
  for (const signal of STOP_SIGNALS) process.off(signal, pass);
  process.exitCode = code ?? 1;
  if (cause) process.kill(process.pid, cause);
}

async function run(purpose: string, program: string, ...args: string[]): Promise<void> {
  await promisify(execFile)(program, args).catch((error: unknown) => {
    const { stderr, message } = error as Error & { stderr?: string };
    throw new UserError(`cannot ${purpose}: ${stderr?.trim() || message}`);
  });
}
