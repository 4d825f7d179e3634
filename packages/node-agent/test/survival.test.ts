import { chownSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isPodReady } from "@reddwarf/core";
import {
  built,
  busyboxImage,
  describeWith,
  scratchDirectory,
  TestCluster,
  TestRegistry,
  until,
} from "@reddwarf/testing";
import { stopAllPods } from "../src";
import { IDLE, leftovers, mainOf, quiet, RUNC, shell, TestNode } from "./test-node";

const NOBODY = 65534;

/** A node whose agent runs as nobody if the tests run as root, from a copy of the program that it may read. */
class UnprivilegedNode extends TestNode {
  static async start() {
    const node = Object.assign(new UnprivilegedNode(), {
      cluster: await TestCluster.start(),
      dataDir: scratchDirectory(),
    });
    node.client = node.cluster.client;
    const [, program] = built("node-agent");
    cpSync(dirname(program), join(node.dataDir, "program"), { recursive: true });
    writeFileSync(join(node.dataDir, "package.json"), '{"type": "module"}');
    writeFileSync(
      join(node.dataDir, "kubeconfig"),
      readFileSync(join(node.cluster.directory, "agent.kubeconfig")),
    );
    node.command = [process.execPath, join(node.dataDir, "program", basename(program))];
    if (process.getuid() === 0) {
      chownSync(node.dataDir, NOBODY, NOBODY);
      node.command.unshift("setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups");
    }
    await node.startAgent();
    return node;
  }

  async startAgent() {
    const flags = [
      "--kubeconfig",
      join(this.dataDir, "kubeconfig"),
      "--data-dir",
      this.dataDir,
      "--node-name",
      this.name,
    ];
    this.agent = this.cluster.spawn([...this.command, ...flags]);
    await this.agent.printed(/the node is ready/);
  }

  async stop() {
    await super.stop();
    rmSync(this.dataDir, { recursive: true });
  }
}

function survivalTests(runtime, current) {
  test("pods survive kill -9 of the agent, which learns what it missed and removes what was deleted", async () => {
    const node = current();
    const readinessProbe = { exec: { command: ["true"] }, periodSeconds: 1, timeoutSeconds: 20 };
    const marker = `ends-${Date.now()}`;
    const [steady] = await Promise.all([
      node.run("steady", { containers: [shell(`echo once; ${IDLE}`, { readinessProbe })] }),
      node.run("ends", {
        restartPolicy: "Never",
        containers: [shell(`trap 'exit 42' USR1; echo ${marker}; sleep 1000 & wait`)],
      }),
      node.run("deleted", { terminationGracePeriodSeconds: 1, containers: [shell(IDLE)] }),
      node.run("orphan", { containers: [shell(IDLE)] }),
    ]);
    await node.printed("ends", marker);
    const ends = await node.find("ends");
    await node.agent.stop("SIGKILL");

    const id = mainOf(ends).containerID.split("//")[1];
    const container = join(node.dataDir, "agent", runtime, "pods", ends.metadata.uid, "containers", id);
    process.kill(Number(readFileSync(join(container, "pid"), "utf8")), "SIGUSR1");
    await node.delete("deleted");
    await node.delete("orphan", { gracePeriodSeconds: 0 });
    await node.startAgent();

    const ended = await node.until("ends", ({ status }) => status.phase === "Failed");
    expect(mainOf(ended).state.terminated.exitCode).toBe(42);
    await node.gone("deleted");
    expect(await node.find("steady")).toEqual(steady);
    expect(await node.logs("steady")).toBe("once\n");

    await Promise.all([node.delete("steady"), node.delete("ends")]);
    await until(() => expect(leftovers(join(node.dataDir, "agent", runtime))).toEqual([]));
  });

  test("stopAllPods leaves nothing, and the next agent starts the pods again", async () => {
    const node = current();
    const initContainers = [shell("true", { name: "init" })];
    await node.run("again", { restartPolicy: "OnFailure", initContainers, containers: [shell(IDLE)] });
    const done = await node.complete("done", { containers: [shell("true")] });
    await expect(stopAllPods(node.dataDir, quiet)).rejects.toThrow(/an agent is running/);
    expect((await node.agent.stop()).code).toBe(0);
    await stopAllPods(node.dataDir, quiet);
    await until(() => expect(leftovers(join(node.dataDir, "agent", runtime))).toEqual([]));

    await node.startAgent();
    const pod = await node.until("again", (pod) => mainOf(pod).restartCount === 1 && isPodReady(pod));
    expect(pod.status.initContainerStatuses[0].restartCount).toBe(1);
    expect(await node.find("done")).toEqual(done);
  });
}

describeWith(RUNC, "under runc", () => {
  let node;
  beforeAll(async () => (node = await TestNode.start(["--runtime", "runc"])));
  afterAll(() => node.stop());
  survivalTests("runc", () => node);
});

describeWith(["busybox", "docker-registry"], "without root", () => {
  let node;
  beforeAll(async () => (node = await UnprivilegedNode.start()));
  afterAll(() => node.stop());
  survivalTests("process", () => node);

  test("a pod runs as a process, with a warning for its limit", async () => {
    const pod = await node.complete("plain", {
      containers: [shell("id -u", { resources: { limits: { memory: "64Mi" } } })],
    });
    expect(mainOf(pod).containerID).toMatch(/^process:/);
    expect(await node.logs("plain")).toBe(`${process.getuid() || NOBODY}\n`);
    await node.event("plain", /NotEnforced: The process runtime does not act on resources.limits/);
  });

  test("a pod that asks to be confined fails", async () => {
    const securityContext = { readOnlyRootFilesystem: true };
    const { status } = await node.complete("strict", { containers: [shell("true", { securityContext })] });
    expect(status).toMatchObject({
      reason: "UnsupportedSecurityContext",
      message: expect.stringMatching(/readOnlyRoot/),
    });
  });

  test("a program runs from a copy of its image, which is removed with the pod", async () => {
    const registry = await TestRegistry.start();
    try {
      const files = [
        { name: "app/", mode: 0o555 },
        { name: "app/note", content: "from the image\n" },
      ];
      const config = { Cmd: ["/bin/cat", "note"], WorkingDir: "/app" };
      const image = await registry.push("app:1", await busyboxImage({ files, config }));
      await node.complete("image", { containers: [{ name: "main", image }] });
      expect(await node.logs("image")).toBe("from the image\n");
      const { uid } = (await node.find("image")).metadata;
      await node.delete("image");
      await until(() => expect(leftovers(join(node.dataDir, "agent", "process"))).not.toContain(uid));
    } finally {
      await registry.stop();
    }
  });
});
