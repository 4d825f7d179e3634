// Every way into a pod, with the real kubectl, under each runtime and over each protocol.
import { createHash, randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describeWith, freePort, Program, run, until } from "@reddwarf/testing";
import { startSession } from "../../src/runtimes/supervised/exec-session";
import { IDLE, RUNC, shell, TestNode } from "../test-node";

const PROTOCOLS = {
  websocket: {},
  spdy: { KUBECTL_REMOTE_COMMAND_WEBSOCKETS: "false", KUBECTL_PORT_FORWARD_WEBSOCKETS: "false" },
};

/** Sends back what it gets, on each port that it is given. */
const ECHO_SERVER = `
use IO::Socket::INET;
$SIG{CHLD} = "IGNORE"; $| = 1;
for my $port (@ARGV) {
  my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$port", Listen => 128) or die;
  next if fork;
  while (1) {
    my $client = $server->accept or next;
    next if fork;
    print $client "$port:";
    print $client $_ while sysread($client, $_, 65536);
    exit;
  }
}
print "listening\\n"; sleep;`;

const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");

function exchange(port, bytes) {
  return buffer(connect({ host: "127.0.0.1", port, allowHalfOpen: true }).end(bytes));
}

function waysIn(runtime) {
  let node, ports;

  beforeAll(async () => {
    node = await TestNode.start(["--runtime", runtime]);
    await Promise.all(["scheduler", "controller"].map((daemon) => node.cluster.startDaemon(daemon)));
    ports = [await freePort(), await freePort(), await freePort()];
    const echo = shell("", { command: ["perl", "-e", ECHO_SERVER, ...ports.slice(0, 2).map(String)] });
    await Promise.all([
      node.run("idle", { containers: [shell(IDLE)] }),
      node.run("echo", { containers: [echo] }).then(() => node.printed("echo", "listening")),
    ]);
  });
  afterAll(() => node.stop());

  describe.each(Object.keys(PROTOCOLS))("over %s", (protocol) => {
    const env = { ...process.env, ...PROTOCOLS[protocol] };
    const kubectl = (args, stdin = undefined) => run(node.cluster.kubectlCommand(...args), { env, stdin });
    const exec = (script, stdin = undefined) =>
      kubectl(["exec", ...(stdin ? ["-i"] : []), "idle", "--", "sh", "-c", script], stdin);
    const runArgs = (name, ...flags) => [
      ...["run", `${name}-${protocol}`, "--image=reddwarf.io/host", "--restart=Never", "--quiet"],
      ...[...flags, "--command", "--"],
    ];

    /** kubectl with its input left open, and with a terminal if that has a size. */
    function interact(args, terminal = undefined) {
      const session = startSession({ command: node.cluster.kubectlCommand(...args), terminal, env });
      let screen = "";
      for (const output of [session.stdout, session.stderr]) output.on("data", (bytes) => (screen += bytes));
      const shows = (text) => until(() => expect(screen).toContain(text));
      /** Repeats a line until it has the answer, since a new size takes a moment. */
      const asks = (line, answer) =>
        until(() => (session.stdin.write(line), expect(screen).toContain(answer)));
      return { ...session, shows, asks, screen: () => screen };
    }

    test.concurrent("exec keeps the outputs apart, ends the input, and gives the exit code", async () => {
      expect(await exec("tr a-z A-Z; echo trouble >&2; exit 7", "some input")).toEqual({
        code: 7,
        stdout: "SOME INPUT",
        stderr: "trouble\ncommand terminated with exit code 7\n",
      });
      const words = ["a b", "", "&c=d#", "é+%20", "$HOME"];
      expect(await kubectl(["exec", "idle", "--", "printf", "[%s]", ...words])).toMatchObject({
        code: 0,
        stdout: "[a b][][&c=d#][é+%20][$HOME]",
      });
      const missing = await kubectl(["exec", "idle", "--", "no-such-program"]);
      expect(missing.stderr).toMatch(/no-such-program/);
      expect(missing.code).toBeGreaterThan(125);
    });

    test.concurrent("exec answers in full although it leaves its input unread", async () => {
      const { code, stdout } = await exec("head -c 3000000 /dev/zero", Buffer.alloc(20 * 2 ** 20));
      expect({ code, length: stdout.length }).toEqual({ code: 0, length: 3_000_000 });
    });

    test.concurrent("exec -it has a terminal that follows ours", async () => {
      const session = interact(["exec", "-it", "idle", "--", "sh"], { rows: 31, columns: 101 });
      await session.asks("stty size\r", "31 101");
      session.resize({ rows: 40, columns: 120 });
      await session.asks("stty size\r", "40 120");
      session.stdin.write("exit 3\r");
      expect(await session.exited).toBe(3);
    });

    test.concurrent(
      "a client that is killed takes its command with it, even with its input stalled",
      async () => {
        const pidFile = `${protocol}.pid`;
        const session = interact([
          "exec",
          "-i",
          "idle",
          "--",
          "sh",
          "-c",
          `echo $$ >${pidFile}; echo up; sleep 999`,
        ]);
        const state = async () => (await exec(`kill -0 $(cat ${pidFile}) && echo runs || echo gone`)).stdout;
        await session.shows("up");
        session.stdin.write(Buffer.alloc(64 * 2 ** 20));
        expect(await state()).toBe("runs\n");
        // Had anything on the way taken all that in, there would be none of it left here.
        expect(session.stdin.writableLength).toBeGreaterThan(0);
        session.kill();
        await until(async () => (await state()) === "gone\n");
      },
    );

    test.concurrent("cp carries a large file in and out", async () => {
      const [original, copy] = ["original", "copy"].map((name) =>
        join(node.cluster.directory, name + protocol),
      );
      const bytes = randomBytes(32 * 2 ** 20);
      writeFileSync(original, bytes);
      expect(await kubectl(["cp", original, `idle:file-${protocol}`])).toMatchObject({ code: 0 });
      expect(await kubectl(["cp", `idle:file-${protocol}`, copy])).toMatchObject({ code: 0 });
      expect(digest(readFileSync(copy))).toBe(digest(bytes));
    });

    test.concurrent("run --rm -i shows all output, from the first byte", async () => {
      const script = "echo early; echo warning >&2; wc -c; printf last; exit 5";
      const finished = await kubectl([...runArgs("once", "--rm", "-i"), "sh", "-c", script], "x".repeat(1e6));
      expect(finished).toMatchObject({ code: 5, stdout: "early\n1000000\nlast" });
      expect(finished.stderr).toMatch(/^warning\n/);
      await node.gone(`once-${protocol}`);
    });

    test.concurrent("run -it has a terminal, and one can attach to it again", async () => {
      const first = interact([...runArgs("tty", "-it"), "sh", "-c", "echo early; exec sh"], {
        rows: 31,
        columns: 101,
      });
      await first.shows("early");
      await first.asks("kept=value; stty size\r", "31 101");
      first.kill();
      const second = interact(["attach", "-it", `tty-${protocol}`], { rows: 40, columns: 120 });
      await second.asks("echo $kept $(stty size)\r", "value 40 120");
      second.stdin.write("exit 4\r");
      await second.exited;
      const pod = await node.until(`tty-${protocol}`, ({ status }) => status.phase === "Failed");
      expect(pod.status.containerStatuses[0].state.terminated.exitCode).toBe(4);
    });

    test.concurrent("attach shows what is new, and detaches at the end of its input", async () => {
      const name = `open-${protocol}`;
      await node.run(name, {
        containers: [shell('echo old; while read -r line; do echo "got $line"; done', { stdin: true })],
      });
      await node.printed(name, "old");
      for (const word of ["one", "two"]) {
        const session = interact(["attach", "-iq", name]);
        session.stdin.write(`${word}\n`);
        await session.shows(`got ${word}`);
        session.stdin.end();
        expect(await session.exited).toBe(0);
        expect(session.screen()).toBe(`got ${word}\n`);
      }
    });

    test.concurrent("port-forward serves many connections, and outlives a port that refuses", async () => {
      const forward = new Program(
        node.cluster.kubectlCommand(
          "port-forward",
          "echo",
          "--address=127.0.0.1",
          ...ports.map((port) => `:${port}`),
        ),
        { env },
      );
      try {
        const local = [];
        for (const port of ports)
          local.push(Number((await forward.printed(new RegExp(`:(\\d+) -> ${port}`)))[1]));
        expect(await exchange(local[2], "").catch(() => "")).toHaveLength(0);
        await forward.printed(new RegExp(`error creating forwarding stream for port \\d+ -> ${ports[2]}`));
        await node.event("echo", new RegExp(`FailedPortForward: .*${ports[2]}.*ECONNREFUSED`));

        const exchanges = Array.from({ length: 40 }, async (_, index) => {
          const bytes = randomBytes(index === 0 ? 8 * 2 ** 20 : 50_000);
          const expected = Buffer.concat([Buffer.from(`${ports[index % 2]}:`), bytes]);
          expect(digest(await exchange(local[index % 2], bytes))).toBe(digest(expected));
        });
        await Promise.all(exchanges);
      } finally {
        await forward.stop();
      }
    });
  });

  test("top shows what pods and nodes use", async () => {
    const hog = shell("", {
      command: ["perl", "-e", '$x = "a"; $x x= 40 << 20; $| = 1; print "full"; 1 while 1'],
    });
    await node.create("hog", { containers: [hog] }, { labels: { app: "hog" } });
    await node.printed("hog", "full");
    const top = async (...args) =>
      (await node.cluster.kubectl(["top", ...args, "--no-headers"]))
        .trim()
        .split("\n")
        .map((line) => line.split(/ +/));
    await until(async () => {
      const [[name, cpu, memory], ...others] = await top("pod", "-l", "app=hog");
      expect({ name, others }).toEqual({ name: "hog", others: [] });
      expect(parseInt(cpu)).toBeGreaterThan(10);
      expect(parseInt(cpu)).toBeLessThan(1200);
      expect(memory).toMatch(/^4\dMi$/);
    });
    const [[, container, cpu]] = await top("pod", "idle", "--containers");
    expect([container, parseInt(cpu) < 500]).toEqual(["main", true]);
    expect((await top("node"))[0].join(" ")).toMatch(/^node [1-9]\d*m \d+% [1-9]\d*Mi \d+%/);
    await node.delete("hog", { gracePeriodSeconds: 0 });
  });

  test("logs takes --tail, --since-time, --timestamps and --limit-bytes", async () => {
    await node.complete("lines", {
      containers: [shell("echo one; sleep 1.1; echo two; printf thr; sleep 0.1; echo ee")],
    });
    const logs = (...flags) => node.cluster.kubectl(["logs", "lines", ...flags]);
    const stamped = await logs("--timestamps");
    expect(stamped.replace(/^\d{4}-\S+Z /gm, "TIME ")).toBe("TIME one\nTIME two\nTIME three\n");
    const secondOfTwo = stamped.split("\n")[1].replace(/\..*/, "Z");
    expect(
      await Promise.all([
        logs("--tail=1"),
        logs("--tail=0"),
        logs(`--since-time=${secondOfTwo}`),
        logs("--since=1h", "--limit-bytes=6"),
        logs("-f"),
      ]),
    ).toEqual(["three\n", "", "two\nthree\n", "one\ntw", "one\ntwo\nthree\n"]);
  });

  test("a follower that stops reading misses nothing while the log is rotated", async () => {
    const script = `$| = 1; print "ready\\n"; <STDIN>; printf "%07d%s\\n", $_, "." x 992 for 1..45000`;
    await node.run("chatty", {
      restartPolicy: "Never",
      containers: [shell("", { command: ["perl", "-e", script], stdin: true })],
    });
    const follower = node.cluster.spawn(node.cluster.kubectlCommand("logs", "-f", "chatty"));
    await follower.printed(/ready/);
    follower.child.stdout.pause();
    await node.cluster.kubectl(["attach", "-iq", "chatty"], "go\n");
    await node.until("chatty", ({ status }) => status.phase === "Succeeded");
    follower.child.stdout.resume();
    const lines = (await follower.finished).stdout.split("\n").slice(1, -1);
    expect(lines.length).toBe(45_000);
    expect(lines.findIndex((line, index) => parseInt(line) !== index + 1 || line.length !== 999)).toBe(-1);
  });
}

const NEEDS = ["kubectl", "perl", "script"];
describeWith([...RUNC, ...NEEDS], "under runc", () => waysIn("runc"));
describeWith(NEEDS, "under process", () => waysIn("process"));
