import { run, type RunOptions } from "./run";

/** One word for a POSIX shell, whatever it holds. */
export function quote(word: string): string {
  return /^[\w./:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/**
 * The host's command that runs `words` in a zone, as root and with pipes. zlogin joins its arguments for a shell
 * in ways that differ between distributions, so it gets just one. It exits 0 if its child dies of a signal, so
 * that shell stays, and reports the death. `-S` needs no `su` in the zone, only `/sbin/sh`.
 */
export function command(zone: string, words: readonly string[]): string[] {
  return ["zlogin", "-S", zone, `${words.map(quote).join(" ")}; exit $?`];
}

export async function output(zone: string, words: readonly string[], options?: RunOptions): Promise<string> {
  return (await run(command(zone, words), options)).stdout;
}
