import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { listen } from "@reddwarf/daemon";
import { STANDARD_PATH } from "../../host/programs";
import type { Check } from "./check";

export const EXEC_CHECKS: readonly Check[] = [
  {
    title: "executes with input, both outputs and an exit code",
    feature: "processes",
    async run(bench) {
      const container = await bench.idle({ env: { PATH: STANDARD_PATH, A: "b" } });
      const session = await container.exec({ command: ["sh", "-c", "cat; echo $A >&2; exit 3"] });
      session.stdin.end("typed");
      const [stdout, stderr] = await Promise.all([text(session.stdout), text(session.stderr)]);
      assert.deepEqual([stdout, stderr, await session.exited], ["typed", "b\n", 3]);
    },
  },
  {
    title: "executes on a terminal that can be resized",
    feature: "processes",
    programs: ["script"],
    async run(bench) {
      const script = `echo "$0"; stty size; until [ "$(stty size)" = "50 132" ]; do sleep 0.05; done; read a; exit $a`;
      const container = await bench.idle();
      const session = await container.exec({
        command: ["sh", "-c", script, "it's $(text)"],
        terminal: { rows: 30, columns: 100 },
      });
      let screen = "";
      session.stdout.on("data", (chunk: Buffer) => (screen += chunk.toString()));
      session.stderr.resume();
      // While runc is still joining its terminal to ours, both may add a carriage return.
      await bench.until(() => assert.match(screen, /^it's \$\(text\)\r+\n30 100\r+\n$/));
      session.resize({ rows: 50, columns: 132 });
      session.stdin.write("5\n");
      assert.equal(await session.exited, 5);
    },
  },
  {
    title: "kills what it executes, children included",
    feature: "processes",
    async run(bench) {
      const container = await bench.idle();
      const marker = randomInt(1e6, 2e6);
      const assertSleeper = async (isWanted: boolean) => {
        const { stdout, stderr, stdin } = await container.exec({
          command: ["sh", "-c", "cat /proc/[0-9]*/cmdline || ps -A -o args"],
        });
        stdin.end();
        stderr.resume();
        const processes = await text(stdout);
        assert.equal(new RegExp(`(^|\0)sleep[\0 ]${marker}`, "m").test(processes), isWanted);
      };
      // By `env`, since a shell may have a sleep of its own.
      const session = await container.exec({ command: ["sh", "-c", `env sleep ${marker}; true`] });
      session.stdout.resume();
      session.stderr.resume();
      await bench.until(() => assertSleeper(true));
      session.kill();
      assert.equal(await session.exited, 137);
      await bench.until(() => assertSleeper(false));
    },
  },
  {
    title: "connects to the sandbox's loopback",
    feature: "processes",
    programs: ["busybox", "perl"],
    async run(bench) {
      const port = await freePort();
      const connect = () => bench.sandbox.connect(port, bench.signal);
      await assert.rejects(connect, /ECONNREFUSED/);
      await bench.start(greeter(port));
      assert.equal(await text(await bench.until(connect)), "hello\n");
    },
  },
  {
    title: "gives a container a terminal",
    feature: "terminal",
    async run(bench) {
      assert.match(await bench.outputOf("tty", { tty: true }), /^\/dev\/pts\/\d+\r?\n$/);
    },
  },
];

/** An lx zone has busybox, and a native one has Perl. */
function greeter(port: number): string {
  const perl = String.raw`$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:${port}", Listen => 1) or die $!;
    print { $s->accept } "hello\n" while 1`;
  return `command -v perl && exec perl -MIO::Socket::INET -e '${perl}'; exec busybox nc -ll -p ${port} -e echo hello`;
}

/** A sandbox may share the host's loopback. */
async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listen(server, "127.0.0.1", 0);
  await new Promise((resolve) => server.close(resolve));
  return port;
}
