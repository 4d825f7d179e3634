import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer, isIPv4, type Server, type Socket } from "node:net";
import type { ApiserverFlags } from "@reddwarf/apiserver/command";
import { type DaemonFlags, ensureDataDir, errorCode, listen, UserError } from "@reddwarf/daemon";
import { refuseRunningCluster } from "../cluster-lock";
import type { Address, DialRequest, Inward } from "./messages";
import { ensureOwnNetwork } from "./namespace";

type Flags = ApiserverFlags & DaemonFlags & { readonly redisUrl?: string };

const STOP_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;

/** Runs this command line again in the cluster's namespace, and ends as that does. */
export async function runInOwnNetwork(flags: Flags): Promise<void> {
  refuseWhatNeedsTheHost(flags);
  const { dataDir, bind, port, healthBind, healthPort } = flags;
  await ensureDataDir(dataDir);
  await refuseRunningCluster(dataDir);
  const doors = [await openDoor("--port", { host: bind, port })];
  if (healthPort !== undefined)
    doors.push(await openDoor("--health-port", { host: healthBind, port: healthPort }));

  const chosenPorts = doors.flatMap(({ flag, address }) => [flag, String(address.port)]);
  const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1), ...chosenPorts];
  const inside = spawn("nsenter", [`--net=${await ensureOwnNetwork(dataDir)}`, ...command], {
    stdio: ["inherit", "inherit", "inherit", "ipc"],
  });
  for (const { address, server } of doors)
    handIn(inside, { kind: "door", ...address }, server, () => server.close());
  inside.on("message", (request: DialRequest) => dialFor(inside, request));
  await endAs(inside);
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

async function openDoor(flag: string, { host, port }: Address) {
  const server = createServer((early) => early.destroy());
  return { flag, server, address: { host, port: await listen(server, host, port) } };
}

function dialFor(inside: ChildProcess, { id, host, port }: DialRequest): void {
  const socket = connect({ host, port }, () => handIn(inside, { kind: "dialled", id }, socket));
  socket.on("error", (error) => {
    const code = errorCode(error);
    // The failures at a name's several addresses come as one error without a message.
    handIn(inside, { kind: "failed", id, message: error.message || String(code), code });
  });
}

/** A failure means that the process inside has ended, which ends this one. */
function handIn(inside: ChildProcess, message: Inward, handle?: Server | Socket, then?: () => void): void {
  inside.send(message, handle, () => then?.());
}

async function endAs(child: ChildProcess): Promise<void> {
  const pass = (signal: NodeJS.Signals) => child.kill(signal);
  for (const signal of STOP_SIGNALS) process.on(signal, pass);
  const [code, cause] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
  for (const signal of STOP_SIGNALS) process.off(signal, pass);
  process.exitCode = code ?? 1;
  if (cause) process.kill(process.pid, cause);
}
