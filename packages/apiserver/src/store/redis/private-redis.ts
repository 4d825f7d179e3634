// The redis-server that `reddwarf up` runs for itself.
import { type ChildProcess, spawn } from "node:child_process";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { aborted, pause } from "@reddwarf/client";
import {
  askToStop,
  connectIfListening,
  type DaemonContext,
  errorCode,
  type Logger,
  type RunningDaemon,
  socketPath,
  UserError,
} from "@reddwarf/daemon";
import { freeOldLogsGently } from "./old-logs";

export const PROGRAMS = ["redis-server", "valkey-server"];
const RESTART_PAUSE_MS = 200;
const SETTINGS = {
  port: "0",
  unixsocketperm: "700",
  appendonly: "yes",
  appendfsync: "always",
  save: "",
  hz: "5",
};

interface Server {
  readonly child: ChildProcess;
  /** Resolves with the signal that killed it, or its last words. */
  readonly exited: Promise<string>;
}

/** Resolves once it has loaded its data. It is started again whenever it dies, until the signal fires. */
export async function startPrivateRedis(
  dataDir: string,
  context: DaemonContext,
): Promise<RunningDaemon & { readonly url: string }> {
  const { logger, signal } = context;
  const dir = join(dataDir, "redis");
  await mkdir(dir, { recursive: true, mode: 0o700 });
  // One that outlived a killed `up` would write to the same files.
  await stopPrivateRedis(dataDir);
  const unixsocket = await socketOf(dataDir);
  const args = Object.entries({ ...SETTINGS, dir, unixsocket }).flatMap(([name, value]) => [
    `--${name}`,
    value,
  ]);

  async function supervise(first: Server): Promise<void> {
    const stopping = aborted(signal);
    let server = first;
    for (;;) {
      await Promise.race([server.exited, stopping]);
      if (signal.aborted) break;
      logger.error({ cause: await server.exited }, "redis-server has died; starting it again");
      await pause(RESTART_PAUSE_MS, signal);
      server = await launch(args, logger);
    }
    server.child.kill("SIGTERM");
    await server.exited;
  }
  const first = await launch(args, logger);
  void freeOldLogsGently(join(dir, "appendonlydir"), context);
  return { url: urlOf(unixsocket), stopped: supervise(first) };
}

export async function stopPrivateRedis(dataDir: string): Promise<void> {
  await askToStop(await socketOf(dataDir), "SHUTDOWN FORCE\r\nQUIT\r\n");
}

/** Its URL, if it is running. */
export async function runningPrivateRedis(dataDir: string): Promise<string | undefined> {
  const socket = await socketOf(dataDir);
  return (await connectIfListening(socket))?.destroy() && urlOf(socket);
}

const urlOf = (socket: string) => `unix://${pathToFileURL(socket).pathname}`;
const socketOf = (dataDir: string) => socketPath(dataDir, "redis.sock");

async function launch(args: readonly string[], logger: Logger): Promise<Server> {
  for (const program of PROGRAMS) {
    try {
      return await launchProgram(program, args, logger);
    } catch (error) {
      if (errorCode(error) !== "ENOENT") throw error;
    }
  }
  throw new UserError("redis-server is not installed: install Redis 7.0 or later, or give --redis-url");
}

function launchProgram(program: string, args: readonly string[], logger: Logger): Promise<Server> {
  // In a process group of its own, so that Ctrl-C doesn't stop it before the API server.
  const child = spawn(program, args, { detached: true, stdio: ["ignore", "pipe", "pipe"] });
  // Two lines, since a failed write is told before the exit that it causes.
  let lastWords: string[] = [];
  const exited = new Promise<string>((resolve) =>
    child.once("close", (_code, signal) => resolve(signal ?? lastWords.join(" / "))),
  );
  return new Promise((resolve, reject) => {
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        logger.debug(line);
        if (line) lastWords = [...lastWords.slice(-1), line.replace(/^\d+:\w .*? [#*] /, "")];
        if (/ready to accept connections/i.test(line)) resolve({ child, exited });
      });
    }
    child.once("error", reject);
    void exited.then((cause) => reject(new UserError(`${program} did not start: ${cause}`)));
  });
}
