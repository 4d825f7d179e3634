import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { describeWith, Program, REPOSITORY, run, until } from "@reddwarf/testing";
import { aHost } from "./fixture";

const HELLO = join(REPOSITORY, "examples", "hello.yaml");

let host;
beforeEach(async () => (host = await aHost()));
afterEach(() => host.remove());

const field = (object, path) => host.kubectl("get", object, "-o", `jsonpath={${path}}`);

async function redisPid() {
  const socket = connect(join(host.dataDir, "redis.sock"));
  socket.write("INFO server\r\n");
  const [info] = await once(socket, "data");
  socket.destroy();
  return Number(/process_id:(\d+)/.exec(String(info))[1]);
}

async function processesWith(marker) {
  const { stdout } = await run(["ps", "-eo", "pid,args"]);
  return stdout
    .split("\n")
    .filter((line) => line.endsWith(marker))
    .map((line) => parseInt(line));
}

for (const [runtime, needs] of [
  ["process", []],
  ["runc", ["root", "runc", "conmon"]],
]) {
  describeWith(["redis-server", "kubectl", ...needs], `up with the runtime ${runtime}`, () => {
    test("runs the first example", async () => {
      const up = await host.up("--runtime", runtime);
      expect(up.stdout).toContain(`export KUBECONFIG=${join(host.dataDir, "kubeconfig")}`);
      const watching = new Program(host.kubectlCommand("get", "pods", "-w"));
      try {
        await host.kubectl("apply", "-f", HELLO);
        await watching.printed(/hello +1\/1 +Running/);
      } finally {
        await watching.stop();
      }
      await until(async () => expect(await host.kubectl("logs", "hello")).toMatch(/hello/i));
      await until(async () =>
        expect(await host.kubectl("describe", "pod", "hello")).toMatch(/Scheduled[^]*Started/),
      );
      await host.kubectl("delete", "-f", HELLO);
      expect(await host.kubectl("get", "pods", "-o", "name")).toBe("");
      expect((await up.stop()).code).toBe(0);
    });

    test("leaves pods running when it stops, and down stops them and keeps the data", async () => {
      const marker = `sleep ${1e6 + host.port}`;
      const first = await host.up("--runtime", runtime);
      await host.kubectl("run", "p", "--image", "reddwarf.io/host", "--command", "--", ...marker.split(" "));
      await host.kubectl("wait", "pod/p", "--for", "condition=Ready");
      const running = await processesWith(marker);
      expect(running).not.toEqual([]);

      expect(await first.stop("SIGINT")).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/pods keep running.* down /),
      });
      const second = await host.up("--runtime", runtime);
      await host.kubectl("logs", "p");
      expect(await processesWith(marker)).toEqual(running);

      expect((await host.down()).code).toBe(0);
      expect([(await second.finished).code, await processesWith(marker)]).toEqual([0, []]);
      expect(second.stdout).not.toContain("keep running");
      await host.up("--runtime", runtime);
      await until(async () => (await processesWith(marker)).length > 0);
    });
  });
}

describeWith(["redis-server", "kubectl"], "up", () => {
  const remember = () => host.kubectl("create", "configmap", "kept", "--from-literal", "a=b");

  test("starts its Redis again when that is killed", async () => {
    const up = await host.up("--no-agent");
    await remember();
    process.kill(await redisPid(), "SIGKILL");
    await up.printed(/"cause":"SIGKILL"/);
    expect(await until(() => field("configmap/kept", ".data.a"))).toBe("b");
  });

  test("after kill -9 replaces the Redis that it left behind", async () => {
    const first = await host.up("--no-agent");
    await remember();
    const orphan = await redisPid();
    await first.stop("SIGKILL");
    await host.up("--no-agent");
    expect(await redisPid()).not.toBe(orphan);
    expect(await field("configmap/kept", ".data.a")).toBe("b");
  });

  test("works in a directory with a long and odd name", async () => {
    await host.remove();
    host = await aHost(`it's 100% a "name" ${"long ".repeat(30)}#`);
    const { stdout } = await host.up("--no-agent");
    const [exporting] = /export KUBECONFIG=.*/.exec(stdout);
    expect((await run(["sh", "-c", `${exporting}; cat "$KUBECONFIG"`])).stdout).toBe(
      readFileSync(join(host.dataDir, "kubeconfig"), "utf8"),
    );
    await remember();
  });

  test("refuses a data directory that is in use, and leaves its cluster running", async () => {
    await host.up("--no-agent");
    expect(await run(host.upCommand("--port", "0"))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^reddwarf: a cluster is already running.*\n$/),
    });
    await remember();
  });

  test("refuses a port that is in use, and leaves no Redis behind", async () => {
    const holder = createServer().listen(host.port, "127.0.0.1");
    await once(holder, "listening");
    const result = await run(host.upCommand());
    holder.close();
    expect(result).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^reddwarf: .*the port is in use\n$/),
    });
    await expect(redisPid()).rejects.toThrow(/ENOENT/);
  });

  test("refuses a brand that the runtime can't run", async () => {
    const result = await run(host.upCommand("--runtime", "process", "--supported-brands", "Reddwarf, bhyve"));
    expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/^reddwarf: .*bhyve.*\n$/) });
  });
});

test("up says that Redis is missing", async () => {
  const result = await run(host.upCommand(), { env: { ...process.env, PATH: "/nonexistent" } });
  expect(result).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^reddwarf: redis-server is not installed.*\n$/),
  });
});

test("down says that there is no such cluster", async () => {
  expect(await host.down()).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^reddwarf: there is no cluster in/),
  });
});
