import { constants } from "node:os";
import { errorCode } from "@reddwarf/daemon";

const NUMBERS: Partial<Record<string, number>> = { ...constants.signals, SIGRTMIN: 34, SIGRTMAX: 64 };

/** Reads `SIGTERM`, `TERM`, `15` and `SIGRTMIN+3`, as images write them. Anything else means SIGTERM. */
export function signalNumber(text: string): number {
  const [, name = "", offset = "0"] = /^(?:SIG)?(\w+)([+-]\d+)?$/.exec(text.toUpperCase()) ?? [];
  const number = (NUMBERS[`SIG${name}`] ?? Number(name)) + Number(offset);
  return number >= 1 && number <= 64 ? number : constants.signals.SIGTERM;
}

/** A negative pid is a process group. One that has ended is no failure. */
export function sendSignal(pid: number, name: string): void {
  // 0 and -1 would mean the agent's own group, and everyone.
  if (!(Math.abs(pid) > 1)) return;
  try {
    process.kill(pid, signalNumber(name));
  } catch (error) {
    // Some systems answer EPERM for a group that has only zombies left.
    if (errorCode(error) !== "ESRCH" && errorCode(error) !== "EPERM") throw error;
  }
}
