import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { TerminalSize } from "../runtime";
import { onTerminal, setSize } from "../supervised/exec-session";

/** The command for a container with a terminal. It writes the device's name to fd 3, and its pid to fd 4. */
export function withTerminal(command: readonly string[]): string[] {
  const tellPid = ["/bin/sh", "-c", 'echo $$ >&4; exec "$@" 4>&-', "sh"];
  return onTerminal([...tellPid, ...command], { rows: 24, columns: 80 });
}

export function terminalResizer(directory: string): (size: TerminalSize) => void {
  let turn = Promise.resolve();
  return (size) => {
    // One after another, so that the last size holds. Without the file, there is no terminal.
    turn = turn
      .then(async () => setSize((await readFile(join(directory, "terminal"), "utf8")).trim(), size))
      .catch(() => undefined);
  };
}
