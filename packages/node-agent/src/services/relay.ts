import { connect, createServer, type Socket } from "node:net";
import { listen } from "@reddwarf/daemon";
import type { Backend } from "./forwarder";

export interface Relay {
  readonly port: number;
  /** Connections that are open go on, until the signal. */
  close(): void;
}

/** Passes TCP connections on, for the few ways that lead from or to the loopback. No backend refuses the caller. */
export async function openRelay(
  { address, port }: Backend,
  backendFor: (caller: Socket) => Backend | undefined,
  signal: AbortSignal,
): Promise<Relay> {
  const open = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (caller) => {
    const backend = backendFor(caller);
    if (!backend) return void caller.on("error", () => undefined).resetAndDestroy();
    const callee = connect({ host: backend.address, port: backend.port, allowHalfOpen: true, noDelay: true });
    pour(caller, callee);
    pour(callee, caller);
  });
  function pour(from: Socket, to: Socket): void {
    open.add(from);
    // A pod that ends takes its side away without a word.
    from.setKeepAlive(true, 60_000);
    from.on("error", () => to.destroy()).on("close", () => open.delete(from));
    from.pipe(to);
  }
  function stop(): void {
    server.close();
    for (const socket of open) socket.destroy();
  }

  const chosen = await listen(server, address, port);
  // Such as running out of files. The caller that it could not accept may try again.
  server.on("error", () => undefined).on("close", () => signal.removeEventListener("abort", stop));
  if (signal.aborted) stop();
  else signal.addEventListener("abort", stop);
  return { port: chosen, close: () => server.close() };
}
