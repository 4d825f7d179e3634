import { type ChildProcess, spawn } from "node:child_process";
import { stat } from "node:fs/promises";
import { Socket } from "node:net";
import { TOOL_ENVIRONMENT } from "../../host/programs";

/** Long enough for a burst of connections to share a helper, and short, since it is a whole Node process. */
const IDLE_MS_MAX = 500;

/** For each request it connects, and hands the socket to its parent. */
const HELPER = `
process.on("disconnect", () => process.exit()).on("message", ({ id, port }) => {
  const socket = require("net").connect({ host: "127.0.0.1", port, timeout: 30000 });
  socket.pause();
  socket.on("connect", () => process.send({ id }, socket.setTimeout(0)));
  socket.on("timeout", () => socket.destroy(new Error("connect ETIMEDOUT 127.0.0.1:" + port)));
  socket.on("error", (error) => process.send({ id, problem: error.message }));
});
`;

/** By the inode of their namespace, since a sandbox that boots again has a new one at the same path. */
const dialers = new Map<number, Dialer>();

/** A socket stays in the network namespace in which it was made, so a short-lived process makes it there. */
export async function connectInNamespace(
  namespace: string,
  port: number,
  signal: AbortSignal,
): Promise<Socket> {
  const { ino } = await stat(namespace);
  signal.throwIfAborted();
  let dialer = dialers.get(ino);
  if (!dialer?.isOpen) {
    const fresh = new Dialer(namespace, () => dialers.get(ino) === fresh && dialers.delete(ino));
    dialers.set(ino, (dialer = fresh));
  }
  return dialer.connect(port, signal);
}

class Dialer {
  private readonly helper: ChildProcess;
  private readonly waiting = new Map<number, (outcome: Socket | Error) => void>();
  private lastId = 0;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(namespace: string, onEnd: () => void) {
    const end = () => {
      onEnd();
      for (const settle of this.waiting.values()) settle(new Error("could not enter the pod's network"));
    };
    this.helper = spawn("nsenter", [`--net=${namespace}`, process.execPath, "--eval", HELPER], {
      env: TOOL_ENVIRONMENT,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    })
      .on("message", ({ id, problem }: { id: number; problem?: string }, socket: Socket | undefined) => {
        const settle = this.waiting.get(id);
        if (settle) settle(socket ? Object.assign(socket, { allowHalfOpen: true }) : new Error(problem));
        else socket?.destroy();
      })
      .on("error", end)
      .on("exit", end);
  }

  get isOpen(): boolean {
    return !this.helper.killed;
  }

  connect(port: number, signal: AbortSignal): Promise<Socket> {
    clearTimeout(this.idleTimer);
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      const giveUp = () => settle(signal.reason as Error);
      const settle = (outcome: Socket | Error) => {
        signal.removeEventListener("abort", giveUp);
        this.waiting.delete(id);
        if (this.waiting.size === 0) this.idleTimer = setTimeout(() => this.helper.kill(), IDLE_MS_MAX);
        if (outcome instanceof Socket) resolve(outcome);
        else reject(outcome);
      };
      signal.addEventListener("abort", giveUp);
      this.waiting.set(id, settle);
      this.helper.send({ id, port });
    });
  }
}
