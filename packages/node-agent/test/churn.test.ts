// A small run by default. `pnpm test:churn` is the long one, and CHURN_SEED picks other moments and pods.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isPodReady, Pods } from "@reddwarf/core";
import { built, busyboxImage, describeWith, TestRegistry, until } from "@reddwarf/testing";
import fc from "fast-check";
import { IDLE, leftovers, RUNC, shell, TestNode } from "./test-node";

const PODS = Number(process.env.CHURN_PODS ?? 6);
const SEED = Number(process.env.CHURN_SEED ?? 1);
const TIMEOUT_MS = 90_000 + PODS * 10_000;

const round = fc.record({
  kind: fc.constantFrom("stays", "job", "deleted", "forced"),
  usesImage: fc.boolean(),
  /** Else the agent is killed at some point of its own start. */
  waitsForAgent: fc.constantFrom(true, true, true, false),
  killAfterMs: fc.nat(400),
});

describeWith([...RUNC, "busybox", "docker-registry"], `${PODS} pods come and go (seed ${SEED})`, () => {
  let node, registry, image;
  beforeAll(async () => {
    [node, registry] = await Promise.all([TestNode.start(["--runtime", "runc"]), TestRegistry.start()]);
    image = await registry.push("busybox:1", await busyboxImage());
  });
  afterAll(() => Promise.all([node.stop(), registry.stop()]));

  function specOf({ kind, usesImage }) {
    const root = usesImage ? { image } : {};
    return {
      restartPolicy: kind === "job" ? "Never" : "Always",
      terminationGracePeriodSeconds: 2,
      initContainers: [shell("echo init >>/dev/shm/runs", { name: "init", ...root })],
      containers: [
        shell(`echo main >>/dev/shm/runs; cat /dev/shm/runs; ${kind === "job" ? "" : IDLE}`, root),
      ],
    };
  }

  async function replaceAgent({ waitsForAgent, killAfterMs }) {
    await sleep(killAfterMs);
    await node.agent.stop("SIGKILL");
    const kubeconfig = join(node.cluster.directory, "agent.kubeconfig");
    const flags = [
      "--kubeconfig",
      kubeconfig,
      "--data-dir",
      node.dataDir,
      "--node-name",
      node.name,
      "--pod-network",
      "loopback",
      ...node.flags,
    ];
    node.agent = node.cluster.spawn([...built("node-agent"), ...flags]);
    if (waitsForAgent) await node.agent.printed(/the node is ready/);
  }

  test(
    "while the agent is killed again and again, nothing leaks and nothing runs twice",
    async () => {
      const rounds = fc
        .sample(round, { seed: SEED, numRuns: PODS, unbiased: true })
        .map((each, index) => ({ ...each, name: `pod-${index}` }));
      await node.run("first", specOf({ kind: "stays", usesImage: true }));
      const leave = ({ kind, name }) =>
        kind === "forced"
          ? node.delete(name, { gracePeriodSeconds: 0 })
          : kind === "deleted" && node.delete(name);
      for (const [index, each] of rounds.entries()) {
        await node.create(each.name, specOf(each));
        if (index >= 2) await leave(rounds[index - 2]);
        await replaceAgent(each);
      }
      await Promise.all(rounds.slice(-2).map(leave));

      for (const { name, kind } of [{ name: "first", kind: "stays" }, ...rounds]) {
        if (kind === "deleted" || kind === "forced") {
          await node.gone(name);
          continue;
        }
        const { status } = await node.until(
          name,
          kind === "job" ? ({ status }) => status.phase === "Succeeded" : isPodReady,
        );
        const restarts = [...status.initContainerStatuses, ...status.containerStatuses].map(
          (each) => each.restartCount,
        );
        await node.printed(name, "main");
        expect({ name, restarts, runs: await node.logs(name) }).toEqual({
          name,
          restarts: [0, 0],
          runs: "init\nmain\n",
        });
      }

      for (const { metadata } of (await node.client.list(Pods)).items) await node.delete(metadata.name);
      await until(async () => expect((await node.client.list(Pods)).items).toEqual([]));
      await until(() => expect(leftovers(join(node.dataDir, "agent", "runc"))).toEqual([]));
      expect(node.agent.stderr).not.toMatch(/"level":"(warn|error)"/);
    },
    TIMEOUT_MS,
  );
});
