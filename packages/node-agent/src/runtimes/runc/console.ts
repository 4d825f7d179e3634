// A container's input and the size of its terminal, both of which its conmon holds.
import { closeSync, constants, openSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, type Writable } from "node:stream";
import { errorCode } from "@reddwarf/daemon";
import { findTool } from "../../host/programs";
import type { TerminalSize } from "../runtime";
import { startSession } from "../supervised/exec-session";

/** conmon ignores a larger size. */
const CELLS_MAX = 1000;
/** For conmon to take the last input, and its end, while the relay still listens. */
const PARTING_MS = 1000;

/**
 * conmon's socket is a SOCK_SEQPACKET, which Node can't open. conmon also sends the output there, and stalls
 * unless it is read, so a child discards that until the agent ends both or is gone itself.
 */
const RELAY = `
use Socket;
my $agent = getppid;
socket(my $conmon, AF_UNIX, SOCK_SEQPACKET, 0);
connect($conmon, pack_sockaddr_un("attach")) or die "$!\\n";
my $bytes;
my $drain = fork // die "$!\\n";
if (!$drain) { 1 while sysread($conmon, $bytes, 65536); exit }
syswrite($conmon, $bytes) while sysread(STDIN, $bytes, 8192);
shutdown($conmon, SHUT_WR);
sleep 1 while getppid == $agent;
kill "KILL", $drain;
`;

export function openConsoleInput(bundle: string): Writable {
  const perl = findTool("perl");
  if (!perl) throw new Error("attaching with input needs the program perl on the node");
  const relay = startSession({ command: [perl, "-e", RELAY], cwd: bundle });
  relay.stdout.resume();
  relay.stderr.resume();
  const input = new PassThrough({ autoDestroy: false });
  input.pipe(relay.stdin);
  return input.on("close", () => {
    relay.stdin.end();
    setTimeout(() => relay.kill(), PARTING_MS).unref();
  });
}

export function resizeConsole(bundle: string, { rows, columns }: TerminalSize): void {
  try {
    const fd = openSync(join(bundle, "winsz"), constants.O_RDWR | constants.O_NONBLOCK);
    try {
      // Of several sizes that wait in the pipe, conmon applies only the first.
      discardUnread(fd);
      writeSync(fd, `${Math.min(rows, CELLS_MAX)} ${Math.min(columns, CELLS_MAX)}\n`);
    } finally {
      closeSync(fd);
    }
  } catch {
    // The container has ended, or has no terminal.
  }
}

function discardUnread(pipe: number): void {
  try {
    readSync(pipe, Buffer.alloc(256));
  } catch (error) {
    if (errorCode(error) !== "EAGAIN") throw error;
  }
}
