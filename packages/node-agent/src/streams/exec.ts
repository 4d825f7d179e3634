import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { aborted } from "@reddwarf/client";
import type { RuntimeContainer, TerminalSize } from "../runtimes/runtime";
import type { RemoteClient } from "./remote-client";
import { onTerminalSize } from "./terminal-sizes";

const USUAL_SIZE: TerminalSize = { columns: 80, rows: 24 };
/** A client tells its size at once, if ever, and programs read it when they start. */
const FIRST_SIZE_MS_MAX = 500;

/** Runs a command for a client, and resolves with its exit code. It is killed if the client leaves. */
export async function exec(
  container: RuntimeContainer,
  command: readonly string[],
  client: RemoteClient,
  signal: AbortSignal,
): Promise<number> {
  const terminal = client.resize && (await followSize(client.resize));
  signal.throwIfAborted();
  const session = await container.exec({ command, terminal: terminal?.size });
  if (terminal) terminal.onResize = (size) => session.resize(size);
  void aborted(signal).then(() => session.kill());

  if (client.stdin) relay(client.stdin, session.stdin, { end: true });
  else if (!terminal) session.stdin.end();
  relay(session.stdout, client.stdout);
  relay(session.stderr, client.stderr);
  return session.exited;
}

/** What has nowhere to go is dropped, so that the source never stalls for good. */
export function relay(source: Readable, sink: Writable | undefined, { end = false } = {}): void {
  if (!sink?.writable) return void source.resume();
  source.pipe(sink, { end }).on("unpipe", () => source.resume());
}

async function followSize(resizes: Readable) {
  const terminal = { size: USUAL_SIZE, onResize: (_size: TerminalSize) => {} };
  await new Promise((resolve) => {
    terminal.onResize = resolve;
    void sleep(FIRST_SIZE_MS_MAX).then(resolve);
    onTerminalSize(resizes, (size) => terminal.onResize((terminal.size = size)));
  });
  return terminal;
}
