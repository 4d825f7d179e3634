import { once } from "node:events";
import { readRecords } from "../logs/log-file";
import type { RuntimeContainer } from "../runtimes/runtime";
import { relay } from "./exec";
import type { RemoteClient } from "./remote-client";
import { onTerminalSize } from "./terminal-sizes";

/** Containers to which someone has attached with input. */
const greeted = new WeakSet<RuntimeContainer>();

/**
 * Joins a client to a container's first process, until either ends. Output comes from the log, so a slow
 * client never stalls the container, and the client that a container waits for misses nothing.
 */
export async function attach(
  container: RuntimeContainer,
  { stdinOnce, tty }: { stdinOnce?: boolean; tty?: boolean },
  client: RemoteClient,
  signal: AbortSignal,
): Promise<void> {
  const { stdin, resize } = client;
  const isAwaited = stdin !== undefined && stdinOnce === true && !greeted.has(container);
  if (stdin) greeted.add(container);
  if (resize) onTerminalSize(resize, (size) => container.resize?.(size));

  // Where the container's input goes on after this client's, the end of that is the client's way to detach.
  const detaches = stdin !== undefined && (!stdinOnce || tty);
  const ends = [container.exited, ...(detaches ? [new Promise((end) => stdin.once("end", end))] : [])];
  const options = { tailLines: isAwaited ? undefined : 0, followUntil: Promise.race(ends) };

  let input;
  try {
    for await (const records of readRecords(container.logPath ?? "", options, signal)) {
      // Only now that our place in the log is fixed, lest the answer to the first input come before it.
      if (stdin && !input && !container.exit) {
        input = container.openInput?.({ isLast: !detaches });
        relay(stdin, input, { end: true });
      }
      for (const name of ["stdout", "stderr"] as const) {
        const texts = records
          .filter(({ stream }) => (tty ? "stdout" : stream) === name)
          .map(({ text }) => text);
        const sink = client[name];
        if (texts.length > 0 && sink?.write(Buffer.concat(texts)) === false)
          await once(sink, "drain", { signal });
      }
    }
  } finally {
    input?.destroy();
  }
}
