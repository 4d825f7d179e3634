import { randomBytes } from "node:crypto";
import { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import type { ExecRequest, ExecSession } from "../runtime";
import { startSession } from "../supervised/exec-session";
import { persistently, zlogin } from "./commands";
import { podScript } from "./shared-directory";
import { START_MS_MAX } from "./supervision";

const KILLED = 137;

/** Runs an operation of pod.sh to its end, and gives its output. */
export function inZone(zone: string, ...operation: string[]): Promise<string> {
  return zlogin.output(zone, podScript(...operation));
}

export function execIn(zone: string, container: string, { command, terminal }: ExecRequest): ExecSession {
  const id = randomBytes(8).toString("hex");
  const words = podScript("execute", container, id, ...command);
  const end = () => persistently(() => inZone(zone, "end_session", container, id)).catch(() => "");
  const session = terminal
    ? startSession({ command: zlogin.onTerminal(zone, words), terminal, opener: "python3" })
    : startSession({ command: zlogin.relay(zone, words), exitCodes: zlogin.RELAYED_CODES });
  let hasEnded = false;
  return {
    ...session,
    exited: session.exited.then(async (code) => {
      hasEnded = true;
      return terminal ? Number((await end()) || KILLED) : code;
    }),
    kill() {
      if (hasEnded) return;
      hasEnded = true;
      // Killing zlogin would leave the command running.
      session.kill();
      void end();
    },
  };
}

/** A zone's loopback can be reached only from inside. */
export async function connectIn(zone: string, port: number, signal: AbortSignal): Promise<Duplex> {
  signal.throwIfAborted();
  const session = startSession({ command: zlogin.command(zone, podScript("connect", String(port))) });
  const kill = () => session.kill();
  const complaint = text(session.stderr).catch(String);
  const giveUp = AbortSignal.any([signal, AbortSignal.timeout(START_MS_MAX)]);
  giveUp.addEventListener("abort", kill);
  const isConnected = await new Promise<boolean>((resolve) => {
    const look = () => {
      session.stdout.off("readable", look);
      resolve(session.stdout.read(1) !== null);
    };
    session.stdout.on("readable", look);
  });
  giveUp.removeEventListener("abort", kill);
  if (isConnected)
    return Duplex.from({ readable: session.stdout, writable: session.stdin }).on("close", kill);
  kill();
  signal.throwIfAborted();
  // Some builds of nc are silent about a refusal.
  const said = (await complaint).trim();
  const cause = /refused|^$/i.test(said) && !giveUp.aborted ? "ECONNREFUSED" : said || "ETIMEDOUT";
  throw new Error(`connect ${cause} 127.0.0.1:${port}`);
}
