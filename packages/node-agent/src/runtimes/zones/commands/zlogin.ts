// zlogin joins its arguments for a shell in ways that differ between distributions, so it gets just one.
// -S needs no `su` in the zone, only /sbin/sh.
import { quote } from "../../../host/programs";
import { run, type RunOptions } from "./run";

const lineOf = (words: readonly string[]) =>
  words.map((word) => (/^[\w./-]+$/.test(word) ? word : quote(word))).join(" ");

/** The host's command that runs `words` in a zone, as root and with pipes. */
export function command(zone: string, words: readonly string[]): string[] {
  return ["zlogin", "-S", zone, `${lineOf(words)}; exit $?`];
}

/**
 * zlogin exits 0 when its child is killed, as by a halt, and that must never pass for success. So `relay` swaps
 * 0 and 137 inside the zone, and this swaps them back.
 */
export const RELAYED_CODES = { 0: 137, 137: 0 };

/** For a command whose exit code matters. ksh counts signals from 256. */
export function relay(zone: string, words: readonly string[]): string[] {
  const swap = "c=$?; case $c in 0) exit 137;; 137|265) exit 0;; esac; exit $((c > 256 ? c - 128 : c))";
  return ["zlogin", "-S", zone, `${lineOf(words)}; ${swap}`];
}

/**
 * To be run on a terminal. No shell comes between, and the exit code may be lost. Only OmniOS has `-i`.
 * Without `-S` it would insist on an entry in the zone's utmpx, which our own brand lacks.
 */
export function onTerminal(zone: string, words: readonly string[]): string[] {
  return ["zlogin", "-S", "-i", "-Q", "-E", zone, ...words];
}

export async function output(zone: string, words: readonly string[], options?: RunOptions): Promise<string> {
  return (await run(command(zone, words), options)).stdout;
}
