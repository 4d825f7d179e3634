import { setMaxListeners } from "node:events";
import { Command } from "commander";
import type { Logger } from "pino";
import { compileForBursts } from "./compiler";
import { flag, portNumber } from "./flags";
import { serveHealth } from "./health-server";
import { createLogger, LOG_FORMATS, type LogFormat } from "./log/logger";
import { Metrics } from "./metrics";
import { measureProcess } from "./process-metrics";

export interface DaemonContext {
  readonly logger: Logger;
  readonly metrics: Metrics;
  /** The one way to stop a daemon. */
  readonly signal: AbortSignal;
}

/** What starting a daemon resolves with, once it is ready. */
export interface RunningDaemon {
  /** Resolves after the signal, when all is cleaned up. Rejects if the daemon can't go on. */
  readonly stopped: Promise<void>;
}

export interface DaemonFlags {
  readonly logLevel: string;
  readonly logFormat?: LogFormat;
  readonly healthPort?: number;
  readonly healthBind: string;
}

const SHUTDOWN_MS_MAX = 10_000;

/** A command with the flags that every daemon has. */
export function daemonCommand(name: string, description: string, logLevel = "info"): Command {
  return new Command(name)
    .description(description)
    .configureHelp({ sortOptions: true })
    .addOption(
      flag("--log-level <level>", "how much to log")
        .choices(["debug", "info", "warn", "error"])
        .default(logLevel),
    )
    .addOption(
      flag("--log-format <format>", "auto is text on a terminal, and JSON elsewhere")
        .choices(LOG_FORMATS)
        .default("auto"),
    )
    .addOption(
      flag("--health-port <port>", "serve /healthz, /readyz and /metrics on this port").argParser(portNumber),
    )
    .addOption(flag("--health-bind <address>", "the address of the health port").default("127.0.0.1"));
}

/** Starts a daemon, and resolves when SIGTERM, SIGINT or SIGHUP has stopped it. */
export async function runDaemon(
  flags: DaemonFlags,
  start: (context: DaemonContext) => Promise<RunningDaemon>,
): Promise<void> {
  compileForBursts();
  // A log on a full disk, or a reader that has gone, costs lines and no more.
  for (const output of [process.stdout, process.stderr]) output.on("error", () => undefined);
  const logger = createLogger(flags.logLevel, flags.logFormat);
  const metrics = new Metrics();
  measureProcess(metrics);

  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const stop = () => {
    stopping.abort();
    setTimeout(() => {
      logger.error(`not stopped after ${SHUTDOWN_MS_MAX / 1000} s; exiting anyway`);
      process.exit(1);
    }, SHUTDOWN_MS_MAX).unref();
  };
  process.on("SIGTERM", stop).on("SIGINT", stop).on("SIGHUP", stop);

  let started = false;
  const isReady = () => started && !signal.aborted;
  const { healthPort: port, healthBind: host } = flags;
  const health = port === undefined ? undefined : await serveHealth({ host, port, metrics, isReady });
  try {
    const daemon = await start({ logger, metrics, signal });
    started = true;
    await daemon.stopped;
  } catch (error) {
    // Being stopped while starting is no failure.
    if (started || !signal.aborted) throw error;
  } finally {
    stopping.abort();
    health?.close();
  }
}
