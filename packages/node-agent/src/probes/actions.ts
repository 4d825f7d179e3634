import { setMaxListeners } from "node:events";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { aborted } from "@reddwarf/client";
import type { ContainerPort, LifecycleHandler, Probe } from "@reddwarf/core";
import { connectTo } from "../host/sockets";
import type { RuntimeContainer, Sandbox } from "../runtimes/runtime";

const OUTPUT_LENGTH_MAX = 1024;

export interface ActionTarget {
  readonly container: Pick<RuntimeContainer, "exec">;
  readonly sandbox: Pick<Sandbox, "connect">;
  readonly podIp: () => string | undefined;
  readonly ports: readonly ContainerPort[];
}

type Action = Pick<Probe, "grpc"> & LifecycleHandler;

/** Does what a probe or a hook says. Resolves with what went wrong, if anything. */
export async function perform(
  action: Action,
  target: ActionTarget,
  signal: AbortSignal,
  timeoutMs?: number,
): Promise<string | undefined> {
  const over = new AbortController();
  // Each redirect adds a connection to close.
  setMaxListeners(0, over.signal);
  const end = () => over.abort();
  let timer: NodeJS.Timeout | undefined;
  const startClock = () => {
    if (timeoutMs !== undefined) timer ??= setTimeout(end, timeoutMs);
  };
  if (signal.aborted) return "the container has ended";
  signal.addEventListener("abort", end);
  try {
    await Promise.race([attempt(action, target, over.signal, startClock), aborted(over.signal)]);
    over.signal.throwIfAborted();
    return undefined;
  } catch (error) {
    return over.signal.aborted ? `no answer within ${(timeoutMs ?? 0) / 1000} s` : (error as Error).message;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
    end();
  }
}

async function attempt(action: Action, target: ActionTarget, signal: AbortSignal, startClock: () => void) {
  const { exec, httpGet, tcpSocket, grpc } = action;
  const dial = async (to: { port: number | string; host?: string }) => {
    const port = portNumber(to.port, target.ports);
    const host = to.host || target.podIp();
    // The way into a sandbox without an address is slow, which is not the container's fault.
    if (host) startClock();
    const socket = host ? await connectTo(host, port, signal) : await target.sandbox.connect(port, signal);
    startClock();
    void aborted(signal).then(() => socket.destroy());
    return { socket: socket.on("error", () => undefined), host: host ?? "127.0.0.1", port };
  };
  if (httpGet) await (await import("./http")).checkHttp(httpGet, () => dial(httpGet));
  else if (grpc) await (await import("./grpc")).checkGrpc(grpc.service ?? "", await dial(grpc));
  else if (tcpSocket) await dial(tcpSocket);
  else if (action.sleep) await sleep(action.sleep.seconds * 1000, undefined, { signal });
  else if (exec) {
    startClock();
    await execute(exec.command ?? [], target, signal);
  }
}

export interface Connection {
  readonly socket: Duplex;
  readonly host: string;
  readonly port: number;
}

function portNumber(port: number | string, ports: readonly ContainerPort[]): number {
  const number = ports.find(({ name }) => name === port)?.containerPort ?? Number(port);
  if (Number.isNaN(number)) throw new Error(`the container has no port named ${port}`);
  return number;
}

async function execute(command: string[], { container }: ActionTarget, signal: AbortSignal): Promise<void> {
  const session = await container.exec({ command });
  void aborted(signal).then(() => session.kill());
  let output = "";
  const keep = (text: string) => (output = (output + text).slice(0, OUTPUT_LENGTH_MAX));
  session.stdin.end();
  session.stdout.setEncoding("utf8").on("data", keep);
  session.stderr.setEncoding("utf8").on("data", keep);
  const code = await session.exited;
  if (code !== 0) throw new Error(output.trim() || `the command exited with ${code}`);
}
