import { setMaxListeners } from "node:events";
import { aborted } from "@reddwarf/client";
import type { DaemonContext, RunningDaemon } from "@reddwarf/daemon";

interface Stage {
  readonly stop: AbortController;
  readonly stopped: Promise<void>;
}

/** Daemons in one process, each needing those started before it. They stop in the opposite order. */
export class Stages {
  private readonly started: Stage[] = [];

  constructor(private readonly context: DaemonContext) {}

  async start<Running extends RunningDaemon>(
    daemon: string,
    start: (context: DaemonContext) => Promise<Running>,
  ): Promise<Running> {
    const { logger, metrics, signal } = this.context;
    signal.throwIfAborted();
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    const giveUp = () => stop.abort();
    signal.addEventListener("abort", giveUp);
    try {
      const running = await start({ logger: logger.child({ daemon }), metrics, signal: stop.signal });
      // Its failure is reported by `run`.
      running.stopped.catch(() => undefined);
      this.started.push({ stop, stopped: running.stopped });
      return running;
    } catch (error) {
      giveUp();
      throw error;
    } finally {
      signal.removeEventListener("abort", giveUp);
    }
  }

  /** Waits for the signal, or for a daemon to fail, and then stops them all. */
  async run(): Promise<void> {
    try {
      await Promise.race([aborted(this.context.signal), ...this.started.map(({ stopped }) => stopped)]);
    } finally {
      await this.stop();
    }
  }

  async stop(): Promise<void> {
    for (const { stop, stopped } of this.started.toReversed()) {
      stop.abort();
      await stopped.catch(() => undefined);
    }
  }
}
