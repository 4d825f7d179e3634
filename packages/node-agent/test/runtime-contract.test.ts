// Every runtime passes this suite, as far as the features that it declares.
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describeWith, freePort, scratchDirectory, until } from "@reddwarf/testing";
import { STANDARD_PATH } from "../src/host/programs";
import { readLog } from "../src/logs/read-log";
import { RUNTIMES } from "../src/runtimes/registry";
import { IDLE, leftovers, quiet, RUNC } from "./test-node";

const CONTRACTS = [
  { name: "simulated", needs: [], features: ["network"] },
  { name: "process", needs: ["script", "busybox"], features: ["processes"] },
  {
    name: "runc",
    needs: [...RUNC, "script", "busybox"],
    features: ["processes", "limits", "users", "isolation", "network", "terminal"],
  },
];

const never = new AbortController().signal;
const identity = { name: "main", attempt: 3, crashes: 1, image: "i", imageId: "id", stopSignal: "SIGTERM" };
const capabilities = { add: [], drop: [] };
const confinement = {
  privileged: false,
  capabilities,
  readOnlyRoot: false,
  noNewPrivileges: false,
  seccomp: "unconfined",
};

function containerSpec(script, more = {}) {
  return {
    identity,
    root: { kind: "host" },
    command: ["sh", "-c", script],
    env: { PATH: STANDARD_PATH },
    workingDirectory: "/",
    user: { uid: 0, gid: 0, groups: [] },
    mounts: [],
    stdin: false,
    stdinOnce: false,
    tty: false,
    resources: { cpuRequestMillis: 100, oomScoreAdjustment: 500 },
    confinement,
    ...more,
  };
}

const logOf = (container, options = {}) => text(readLog(container, options, never));

for (const { name, needs, features } of CONTRACTS) {
  describeWith(needs, `the ${name} runtime`, () => {
    const given = (feature, title, body) => features.includes(feature) && test(title, body);
    let scratch, directory, runtime, agent, sandbox;

    /** As a restarted agent does. */
    async function reopen() {
      agent?.abort();
      agent = new AbortController();
      setMaxListeners(0, agent.signal);
      runtime = await RUNTIMES[name]({ directory, logger: quiet, signal: agent.signal });
      return runtime.recover();
    }

    function createSandbox(more = {}) {
      return runtime.createSandbox({
        uid: randomUUID(),
        namespace: "default",
        name: "pod",
        hostname: "pod",
        brand: "reddwarf",
        caps: {},
        cpuRequestMillis: 100,
        processesMax: 100,
        network: { kind: features.includes("network") ? "loopback" : "host" },
        mounts: [],
        processNamespace: "container",
        hostIpc: false,
        sysctls: {},
        ...more,
      });
    }

    async function idle(more = {}, within = sandbox) {
      const container = await within.startContainer(containerSpec(IDLE.replace(";", "; echo up;"), more));
      if (features.includes("processes")) await until(async () => (await logOf(container)) === "up\n");
      return container;
    }

    async function outputOf(script, more = {}, within = sandbox) {
      const container = await within.startContainer(containerSpec(script, more));
      const { message = "" } = await container.exited;
      return message + (await logOf(container));
    }

    beforeAll(async () => {
      scratch = scratchDirectory();
      directory = join(scratch, "it's a: $(path)");
      await reopen();
    });
    beforeEach(async () => (sandbox = await createSandbox()));
    afterEach(async () => {
      for (const each of await reopen()) await each.destroy();
      expect(await reopen()).toEqual([]);
      if (features.includes("processes")) await until(() => expect(leftovers(directory)).toEqual([]));
    });
    afterAll(() => {
      agent.abort();
      rmSync(scratch, { recursive: true });
    });

    test("declares its features", () => {
      expect([...runtime.features]).toEqual(features);
    });

    test("stops a container by its signal, or kills it", async () => {
      const [polite, killed] = await Promise.all([idle(), idle()]);
      expect(polite.exit).toBeUndefined();
      polite.signal("SIGTERM");
      killed.signal("SIGKILL");
      expect(await polite.exited).toMatchObject({ code: 0, reason: "Completed" });
      expect(await killed.exited).toMatchObject({ code: 137, reason: "Error" });
    });

    test("gives a later agent its containers, and forgets those that were removed", async () => {
      const [kept, removed] = await Promise.all([idle(), idle()]);
      removed.signal("SIGKILL");
      await removed.exited;
      await removed.remove();
      const [found] = await reopen();
      expect(found).toMatchObject({ spec: sandbox.spec, isRunning: true });
      expect(found.recovered).toMatchObject([
        { id: kept.id, identity, startedAtMs: kept.startedAtMs, exit: undefined },
      ]);
      found.recovered[0].signal("SIGTERM");
      expect((await found.recovered[0].exited).code).toBe(0);
    });

    test("keeps exits when it halts, and may be halted and destroyed twice", async () => {
      await idle();
      await sandbox.halt();
      await sandbox.halt();
      const [found] = await reopen();
      expect(found.isRunning).toBe(false);
      expect(found.recovered[0].exit.code).toBe(137);
      await found.destroy();
      await found.destroy();
    });

    given(
      "processes",
      "passes arguments and variables as they are, and keeps the exit code and the log",
      async () => {
        const command = ["sh", "-c", 'printf "%s|%s|" "$0" "$A"; pwd; exit 7', "a 'b' $c"];
        const env = { PATH: STANDARD_PATH, A: "x\ny" };
        const container = await sandbox.startContainer(
          containerSpec("", { command, env, workingDirectory: "/usr" }),
        );
        expect(await container.exited).toMatchObject({ code: 7, reason: "Error" });
        expect(await logOf(container)).toBe("a 'b' $c|x\ny|/usr\n");
      },
    );

    given("processes", "says why a command can't be started", async () => {
      const { exit } = await sandbox.startContainer(containerSpec("", { command: ["no-such-program"] }));
      expect(exit).toMatchObject({ code: 128, reason: "StartError" });
      expect(exit.message).toMatch(/^[^\\{]*no-such-program.*not found/);
    });

    given("processes", "keeps the log and the exit code while no agent runs", async () => {
      const container = await sandbox.startContainer(
        containerSpec(`trap 'echo bye; exit 9' TERM; echo up; sleep 1000 & wait`),
      );
      await until(async () => (await logOf(container)) === "up\n");
      agent.abort();
      container.signal("SIGTERM");
      const found = await until(async () => {
        const [{ recovered }] = await reopen();
        return recovered[0].exit ? recovered[0] : false;
      });
      expect(found.exit.code).toBe(9);
      expect(await logOf(found)).toBe("up\nbye\n");
    });

    given("processes", "ends a container whose supervisor is killed", async () => {
      const container = await idle();
      const stateOf = () => readFileSync(`/proc/${container.pid}/status`, "utf8");
      process.kill(Number(/^PPid:\s*(\d+)/m.exec(stateOf())[1]), "SIGKILL");
      expect(await container.exited).toMatchObject({ code: 137, reason: "ContainerStatusUnknown" });
      await until(() => expect(stateOf).toThrow());
    });

    given("processes", "bounds the log, and follows it through a rotation", async () => {
      const script = `trap 'head -c 12000000 /dev/zero | tr "\\0" x; echo; echo last; exit' TERM; echo up; sleep 1000 & wait`;
      const container = await sandbox.startContainer(containerSpec(script));
      let followed = "";
      for await (const part of readLog(container, { follow: true }, never)) {
        followed += part;
        if (followed === "up\n") container.signal("SIGTERM");
      }
      expect(followed.length).toBe("up\n\nlast\n".length + 12_000_000);
      expect((await logOf(container)).length).toBeLessThan(3_000_000);
    });

    given("processes", "executes with input, both outputs and an exit code", async () => {
      const container = await idle({ env: { PATH: STANDARD_PATH, A: "b" } });
      const session = await container.exec({ command: ["sh", "-c", "cat; echo $A >&2; exit 3"] });
      session.stdin.end("typed");
      expect(await Promise.all([text(session.stdout), text(session.stderr), session.exited])).toEqual([
        "typed",
        "b\n",
        3,
      ]);
    });

    given("processes", "executes on a terminal that can be resized", async () => {
      const script = `echo "$0"; stty size; until [ "$(stty size)" = "50 132" ]; do sleep 0.05; done; read a; exit $a`;
      const command = ["sh", "-c", script, "it's $(text)"];
      const session = await (await idle()).exec({ command, terminal: { rows: 30, columns: 100 } });
      let screen = "";
      session.stdout.on("data", (chunk) => (screen += chunk));
      session.stderr.resume();
      await until(() => expect(screen).toBe("it's $(text)\r\n30 100\r\n"));
      session.resize({ rows: 50, columns: 132 });
      session.stdin.write("5\n");
      expect(await session.exited).toBe(5);
    });

    given("processes", "kills what it executes, children included", async () => {
      const container = await idle();
      const marker = String(1e6 + Math.floor(Math.random() * 1e6));
      const count = async () => {
        const { stdout, stderr, stdin } = await container.exec({
          command: ["sh", "-c", "cat /proc/[0-9]*/cmdline"],
        });
        stdin.end();
        stderr.resume();
        return (await text(stdout)).split(`sleep\0${marker}`).length - 1;
      };
      const session = await container.exec({ command: ["sh", "-c", `sleep ${marker}; true`] });
      session.stdout.resume();
      session.stderr.resume();
      await until(async () => (await count()) === 1);
      session.kill();
      expect(await session.exited).toBe(137);
      await until(async () => (await count()) === 0);
    });

    given("processes", "connects to the sandbox's loopback", async () => {
      const port = await freePort();
      await expect(sandbox.connect(port, never)).rejects.toThrow(/ECONNREFUSED/);
      await sandbox.startContainer(containerSpec(`exec busybox nc -ll -p ${port} -e echo hello`));
      expect(await text(await until(() => sandbox.connect(port, never)))).toBe("hello\n");
    });

    given("limits", "kills a container that passes its memory limit", async () => {
      const resources = { cpuRequestMillis: 0, memoryLimitBytes: 16 * 2 ** 20, oomScoreAdjustment: 0 };
      const container = await sandbox.startContainer(containerSpec("exec tail /dev/zero", { resources }));
      expect(await container.exited).toMatchObject({ code: 137, reason: "OOMKilled" });
    });

    given("limits", "sets the CPU limit and weight, and limits processes", async () => {
      const resources = { cpuRequestMillis: 250, cpuLimitMillis: 500, oomScoreAdjustment: 0 };
      const script =
        "cd /sys/fs/cgroup; cat cpu.max cpu.weight cpu/cpu.cfs_quota_us cpu/cpu.shares 2>/dev/null";
      expect(await outputOf(script, { resources })).toMatch(/^50000( 100000)?\n(256|10|35)\n$/);
      expect(await outputOf("for i in $(seq 120); do sleep 1000 & done; echo unlimited")).toMatch(/fork/);
    });

    given("users", "runs as the user and groups asked for", async () => {
      const user = { uid: 1234, gid: 2345, groups: [3456] };
      expect(await outputOf("id -u; id -G; grep CapEff /proc/self/status", { user })).toBe(
        "1234\n2345 3456\nCapEff:\t0000000000000000\n",
      );
    });

    given("isolation", "hides the host, and keeps its /usr read-only", async () => {
      const script = `hostname; echo $$; ls ${scratch} /etc/shadow 2>&1 | grep -c 'No such'; [ -w /usr ] || [ -w /proc/sys/kernel/panic ] || echo read-only; cat /proc/keys | wc -c`;
      expect(await outputOf(script)).toBe("pod\n1\n2\nread-only\n0\n");
    });

    given("isolation", "confines as asked", async () => {
      const script =
        "grep -E '^(CapBnd|NoNewPrivs|Seccomp):' /proc/self/status | cut -f2; touch /a && echo wrote; unshare -U true && echo unshared";
      const strict = {
        ...confinement,
        capabilities: { drop: ["ALL"], add: ["CHOWN", "cap_kill"] },
        readOnlyRoot: true,
        noNewPrivileges: true,
        seccomp: "default",
      };
      expect(await outputOf(`exec 2>&-; ${script}`, { confinement: strict })).toBe(
        "0000000000000021\n1\n2\n",
      );
      expect(await outputOf(script)).toMatch(/^00000000a80425fb\n.*wrote/s);
      const privileged = { ...confinement, privileged: true };
      expect(await outputOf("mount -t tmpfs none /tmp && echo mounted", { confinement: privileged })).toBe(
        "mounted\n",
      );
    });

    given("isolation", "stacks layers, mounts, and reads the termination message", async () => {
      const [lower, upper, volume] = ["lower", "upper", "volume"].map((each) => join(scratch, each));
      for (const each of [lower, upper, volume]) {
        mkdirSync(each);
        writeFileSync(join(each, "which"), `${each.slice(scratch.length + 1)}\n`);
      }
      writeFileSync(join(lower, "busybox"), readFileSync("/bin/busybox"), { mode: 0o755 });
      const spec = {
        command: [
          "/busybox",
          "sh",
          "-c",
          "read a </which; read b </v/which; echo $a $b; echo new >/which; (: >/v/new) 2>&- || echo last words >/message",
        ],
        root: { kind: "image", layers: [lower, upper] },
        mounts: [{ source: volume, target: "/v", readOnly: true }],
        terminationMessagePath: "/message",
      };
      const within = await createSandbox({ mounts: [{ source: volume, readOnly: true }] });
      expect(await outputOf("", spec, within)).toBe("last words\nupper volume\n");
      expect(readFileSync(join(upper, "which"), "utf8")).toBe("upper\n");
    });

    given("isolation", "shares a sandbox's memory, and its processes if asked", async () => {
      const within = await createSandbox({
        processNamespace: "pod",
        sysctls: { "net.ipv4.tcp_fin_timeout": "17" },
      });
      await outputOf("echo shared >/dev/shm/a", {}, within);
      await idle({}, within);
      const script =
        "cat /dev/shm/a /proc/sys/net/ipv4/tcp_fin_timeout; grep -l 'echo u[p]' /proc/[0-9]*/cmdline | wc -l";
      expect(await outputOf(script, {}, within)).toMatch(/^shared\n17\n[1-9]\n$/);
    });

    given("terminal", "gives a container a terminal", async () => {
      expect(await outputOf("tty", { tty: true })).toMatch(/^\/dev\/pts\/0\r?\n$/);
    });
  });
}
