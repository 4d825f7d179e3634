import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { describeWith, findProgram, LocalRedis, Program, run, until } from "@reddwarf/testing";
import { judgeFreeSpace } from "../../../packages/node-agent/src/doctor/data-directory";
import { examineNodeJs } from "../src/doctor/control-plane";
import { aHost, reddwarf } from "./fixture";

let host;
beforeEach(async () => (host = await aHost()));
afterEach(() => host.remove());

const command = (...flags) =>
  reddwarf("doctor", "--data-dir", host.dataDir, "--port", `${host.port}`, ...flags);
const doctor = (...flags) => run(command(...flags));
const failure = (pattern) => ({ code: 1, stdout: expect.stringMatching(pattern) });

/** An environment in which these shell scripts stand before the host's programs. */
function withPrograms(scripts, rest = process.env.PATH) {
  const bin = join(dirname(host.dataDir), "bin");
  mkdirSync(bin);
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { env: { ...process.env, PATH: [bin, rest].filter(Boolean).join(delimiter) } };
}

test.each([
  [0, "problem"],
  [2 ** 30, "warning"],
  [2 ** 31, "ok"],
])("%d free bytes are judged %s", (bytes, verdict) => {
  expect(judgeFreeSpace("/", bytes).verdict).toBe(verdict);
});

test.each([
  ["20.9.0", "problem"],
  ["20.19.5", "problem"],
  ["20.20.0", "ok"],
  ["100.0.0", "ok"],
])("Node.js %s is judged %s", (version, verdict) => {
  expect(examineNodeJs(version).verdict).toBe(verdict);
});

describeWith(["redis-server", "script"], "reddwarf doctor", () => {
  test("passes a fit host, takes any flag of up, and changes nothing", async () => {
    const { code, stdout } = await doctor("--runtime", "process", "--max-pods", "3");
    expect(stdout).toMatch(/^ok +redis-server \d[^]*^warning .*no isolation[^]*ready for reddwarf up/m);
    expect(code).toBe(0);
    expect(readdirSync(dirname(host.dataDir))).toEqual([]);
  });

  test("uses colour on a terminal alone", async () => {
    const line = command("--no-agent").map((word) => `'${word}'`);
    const env = { PATH: process.env.PATH, TERM: "xterm" };
    const onTerminal = await run(["script", "-qec", line.join(" "), "/dev/null"], { env });
    expect(onTerminal.stdout).toContain("\x1b[32mok");
    expect((await run(command("--no-agent"), { env })).stdout).not.toContain("\x1b");
  });

  test("finds every problem in one run, and says how to mend each", async () => {
    const server = createServer().listen(host.port, "127.0.0.1");
    await once(server, "listening");
    writeFileSync(host.dataDir, "");
    const { code, stdout } = await run(command("--no-agent"), withPrograms({}, ""));
    server.close();
    expect(stdout).toMatch(/^problem .*data is not a directory\n +Give another --data-dir/m);
    expect(stdout).toMatch(/^problem .*no redis-server.*\n +Install Redis/m);
    expect(stdout).toMatch(/^problem .*the port is in use\n +Give another --port/m);
    expect([code, stdout.split("\n").at(-2)]).toEqual([1, "Found 3 problems."]);
  });

  test("refuses an old Redis, and only warns of an old kubectl", async () => {
    const old = withPrograms({ "redis-server": "echo Redis v=6.2.1", kubectl: "echo Version: v1.30.2" });
    expect(await run(command("--no-agent"), old)).toMatchObject(
      failure(/^problem +Redis 6.2.1 is too old[^]*^warning +kubectl 1.30.2[^]*Found 1 problem\./m),
    );
  });

  test("judges the Redis of --redis-url as up does, and never shows its password", async () => {
    const redis = await LocalRedis.start(["--appendfsync", "no"]);
    try {
      const flags = ["--no-agent", "--redis-url", redis.url];
      expect(await doctor(...flags)).toMatchObject(failure(/set "appendfsync always"/));
      expect(await doctor(...flags, "--redis-allow-data-loss")).toMatchObject({ code: 0 });
    } finally {
      await redis.stop();
    }
    const absent = await doctor("--no-agent", "--redis-url", `redis://:hunter2@127.0.0.1:${host.port}`);
    expect(absent).toMatchObject(failure(/cannot reach Redis/));
    expect(absent.stdout + absent.stderr).not.toContain("hunter2");
  });

  test("knows a cluster that is already running", async () => {
    await host.up("--no-agent");
    expect(await doctor("--no-agent")).toMatchObject(failure(/a cluster is already running/));
  });
});

describeWith(["root", "runc", "conmon", "ip", "redis-server", "kubectl", "setpriv"], "under runc", () => {
  const started = [];
  function selfTest(options) {
    started.push(new Program(command("--self-test", "--runtime", "runc"), options));
    return started.at(-1);
  }
  afterEach(async () => {
    for (const program of started.splice(0)) await Promise.all([program.stop(), program.stop("SIGCONT")]);
  });

  async function traces() {
    const { stdout } = await run(["ps", "-eww", "-o", "args"]);
    const lines = (stdout + readFileSync("/proc/self/mounts", "utf8")).split("\n");
    return lines.filter((line) => line.includes(join(host.dataDir, "self-test")));
  }

  test("the doctor finds a broken program, a root that is confined, and a path that runc can't use", async () => {
    const confined = ["setpriv", "--bounding-set", "-sys_admin"];
    const { stdout } = await run(
      [...confined, ...command("--data-dir", join(host.dataDir, "a,b"))],
      withPrograms({ conmon: "echo conmon lacks a library >&2; exit 127" }),
    );
    expect(stdout).toMatch(/^problem +root lacks SYS_ADMIN/m);
    expect(stdout).toMatch(/^problem +conmon lacks a library\n +Install the package conmon/m);
    expect(stdout).toMatch(/^problem .*comma/m);
  });

  test("the doctor looks for conntrack", async () => {
    const { stdout } = await run(command("--pod-network", "bridge"));
    expect(stdout).toMatch(findProgram("conntrack") ? /^ok +conntrack/m : /^warning +conntrack/m);
  });

  test("the self-test passes beside a cluster, and leaves its pod alone", async () => {
    await host.up();
    await host.kubectl("run", "p", "--image", "reddwarf.io/host", "--command", "--", "sleep", "1000");
    await host.kubectl("wait", "pod/p", "--for", "condition=Ready");
    const status = () => host.kubectl("get", "pod/p", "-o", "jsonpath={.status.containerStatuses}");
    const before = await status();
    const { code, stdout } = await selfTest().finished;
    expect(stdout).toMatch(/^ok +runc confines as asked[^]*No check has failed/m);
    expect([code, await status()]).toEqual([0, before]);
    expect(readdirSync(host.dataDir)).not.toContain("self-test");
    await until(async () => expect(await traces()).toEqual([]));
  });

  test("the self-test reports what fails, and cleans up", async () => {
    const conmon = `[ "$1" = --version ] && exec ${findProgram("conmon")} --version; exit 1`;
    const test = selfTest(withPrograms({ conmon }));
    await test.printed(/^problem +runc stops a container.*\n +.*conmon failed/m);
    await test.stop("SIGINT");
    expect([existsSync(host.dataDir), await traces()]).toEqual([false, []]);
  });

  test("the self-test runs alone, and after Ctrl-C has removed its own pods and a killed one's", async () => {
    const killed = selfTest();
    await killed.printed(/runc stops a container/);
    await until(async () => {
      killed.child.kill("SIGCONT");
      const isBusy = (await traces()).length > 0;
      killed.child.kill("SIGSTOP");
      return isBusy && (await traces()).length > 0;
    });
    expect(await selfTest().finished).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/another self/),
    });
    await killed.stop("SIGKILL");

    const interrupted = selfTest();
    await interrupted.printed(/runc stops a container/);
    expect(await interrupted.stop("SIGINT")).toMatchObject({ code: 130, stderr: "Cleaning up.\n" });
    expect(readdirSync(host.dataDir)).toEqual([]);
    await until(async () => expect(await traces()).toEqual([]));
  });
});
