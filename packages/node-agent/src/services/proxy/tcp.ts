import { connect, createServer, type Socket } from "node:net";
import { listen } from "@reddwarf/daemon";
import type { Backend } from "../forwarder";
import type { Balancer } from "./balancer";

export interface TcpLimits {
  readonly connections: number;
  /** How many backends a connection is offered to, and how long each has to accept it. */
  readonly attempts: number;
  readonly connectMs: number;
}

// A pod that ends takes its side away without a word, and only a keep-alive finds that out.
const SOCKET = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };

/** The TCP connections of all frontends. Once made, one depends neither on its frontend nor on its listener. */
export class TcpConnections {
  private readonly callers = new Set<Socket>();

  constructor(
    private readonly limits: TcpLimits,
    private readonly onFull: () => void,
  ) {}

  /** Resolves with what stops the listening. */
  async listen({ address, port }: Backend, balancer: Balancer): Promise<() => void> {
    const server = createServer({ ...SOCKET, pauseOnConnect: true }, (caller) =>
      this.accept(caller, balancer),
    );
    await listen(server, address, port);
    // Such as running out of files. The caller that it could not accept may try again.
    server.on("error", () => undefined);
    return () => server.close();
  }

  /** Those that were made to this address, or else all. */
  end(address?: string): void {
    for (const caller of this.callers) if (!address || caller.localAddress === address) abort(caller);
  }

  private accept(caller: Socket, balancer: Balancer): void {
    caller.on("error", () => undefined);
    if (this.callers.size >= this.limits.connections) {
      this.onFull();
      abort(caller);
      return;
    }
    this.callers.add(caller.on("close", () => this.callers.delete(caller)));
    this.offer(caller, balancer, []);
  }

  /** Nothing is read from the caller until a backend has accepted, so the next one misses nothing. */
  private offer(caller: Socket, balancer: Balancer, failed: readonly Backend[]): void {
    const { remoteAddress: client, destroyed } = caller;
    const mayTry = client !== undefined && !destroyed && failed.length < this.limits.attempts;
    const backend = mayTry ? balancer.choose(client, failed) : undefined;
    if (backend) this.call(caller, backend, () => this.offer(caller, balancer, [...failed, backend]));
    else abort(caller);
  }

  private call(caller: Socket, backend: Backend, onFailure: () => void): void {
    const callee = connect({ ...SOCKET, host: backend.address, port: backend.port });
    const giveUp = () => callee.destroy();
    const timer = setTimeout(giveUp, this.limits.connectMs);
    const settle = () => {
      clearTimeout(timer);
      caller.off("close", giveUp);
    };
    const tryNext = () => {
      settle();
      onFailure();
    };
    caller.on("close", giveUp);
    callee.on("error", () => undefined).on("close", tryNext);
    callee.on("connect", () => {
      settle();
      callee.off("close", tryNext);
      pour(caller, callee);
      pour(callee, caller);
    });
  }
}

/** An end is passed on as an end, and a break as a reset, so that half an answer never looks whole. */
function pour(from: Socket, to: Socket): void {
  from.pipe(to);
  from.on("close", () => {
    if (!from.readableEnded || !from.writableFinished) abort(to);
  });
}

function abort(socket: Socket): void {
  // libuv refuses to reset a socket that is being shut down, and Node then never closes it.
  if (socket.writableEnded) socket.destroy();
  else if (!socket.destroyed) socket.resetAndDestroy();
}
