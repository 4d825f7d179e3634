// One fault for each test by default. `pnpm test:faults` spoils every call in every way, FAULTS_SEED draws other
// faults, and FAULTS_ONLY picks the runs whose titles match a pattern.
import { isPodReady } from "@reddwarf/core";
import {
  buildImage,
  buildLayer,
  busyboxImage,
  describeWith,
  TestCluster,
  TestRegistry,
  until,
} from "@reddwarf/testing";
import { ILLUMOS } from "@reddwarf/testing/illumos";
import fc from "fast-check";
import { IDLE, mainOf } from "../test-node";
import { addPeer, FaultyNode } from "./faulty-node";

const { FAULTS_ONLY, FAULTS_SEED = "1" } = process.env;
const TIMEOUT_MS = FAULTS_ONLY ? 3_600_000 : 180_000;

const READS = /^(zoneadm list|zfs list|dladm show|ipadm show|ipnat -l|netstat|svcprop|zonecfg .* info)/;
/** These have a middle, so that failing there is not the same as failing at the end. */
const COMPOUND = /^(zoneadm|zonecfg .* -f|zfs (create|clone|destroy)|ipnat)/;
/** How often these come depends on timing. */
const POLLS = /^(svcprop|zoneadm list -p)/;
/** The network is looked over every five seconds, which is no part of a pod's life. */
const NETWORK_CHECKS = /^(ipadm show-addr|ipnat -l)/;
const NETWORK = /^(etherstub|vnic|interface|address|nat|route) /;

function faultsFor(shape) {
  if (READS.test(shape)) return ["fail", "kill"];
  // Each of these waits for the agent's time limit, which is the same code for every command.
  const slow = FAULTS_ONLY && shape.startsWith("dladm delete") ? ["hang"] : [];
  return ["fail", ...(COMPOUND.test(shape) ? ["half"] : []), "fail-after", "kill", ...slow];
}

function runsFor(steps) {
  const runs = steps
    .filter(({ shape, occurrence }) => occurrence === 1 || !POLLS.test(shape))
    .flatMap((step) =>
      faultsFor(step.shape).map((fault) => ({
        step,
        fault,
        title: `${fault}: ${step.shape} (${step.occurrence})`,
      })),
    );
  if (FAULTS_ONLY) return runs.filter(({ title }) => new RegExp(FAULTS_ONLY).test(title));
  return fc.sample(fc.constantFrom(...runs), { seed: Number(FAULTS_SEED), numRuns: 1, unbiased: true });
}

describeWith([...ILLUMOS, "docker-registry"], `the zones runtime under faults (seed ${FAULTS_SEED})`, () => {
  let cluster, registry;
  let count = 0;
  beforeAll(async () => {
    [cluster, registry] = await Promise.all([TestCluster.start(), TestRegistry.start()]);
    await addPeer(cluster.client);
  });
  afterAll(() => Promise.all([cluster.stop(), registry.stop()]));

  /** Goes on after a run that fails, on a new host, and reports them all. */
  async function tryAll(runs, attempt) {
    const failures = [];
    for (const run of runs) {
      const failure = await attempt(run).then(
        () => "",
        (error) => `${run.title}\n${error.message}`,
      );
      if (failure) failures.push(failure);
      if (FAULTS_ONLY) process.stderr.write(failure ? `FAILED ${failure}\n` : `ok ${run.title}\n`);
    }
    if (failures.length > 0) throw new Error(failures.join("\n\n"));
  }

  async function onNewHost(work) {
    const node = await FaultyNode.on(cluster, `node-${++count}`, ["reddwarf"]);
    return work(node).finally(() => node.stop());
  }

  async function specFor(brand) {
    if (brand === "bhyve") {
      const layer = await buildLayer([{ name: "disk/" }, { name: "disk/raw", content: Buffer.alloc(512) }]);
      const image = await registry.push(`${brand}:1`, buildImage([layer], { config: { Cmd: ["boot"] } }));
      return { containers: [{ name: "main", image }] };
    }
    const os = brand === "lx" ? "linux" : "illumos";
    const common = {
      image: await registry.push(`${brand}:1`, await busyboxImage({ os })),
      volumeMounts: [{ name: "data", mountPath: "/data" }],
    };
    return {
      volumes: [{ name: "data", emptyDir: {} }],
      initContainers: [{ ...common, name: "init", command: ["sh", "-c", "echo init >>/data/runs"] }],
      containers: [
        { ...common, name: "main", command: ["sh", "-c", `echo main >>/data/runs; cat /data/runs; ${IDLE}`] },
      ],
    };
  }

  async function live(node, brand, spec, mayRepeat = false) {
    const name = `pod-${++count}`;
    await node.create(name, spec, { annotations: { "reddwarf.io/zone-brand": brand } });
    const pod = await node.until(name, isPodReady);
    expect(node.host.inventory()).toContainEqual(expect.stringMatching(`^zone rw-.*${name}.* running$`));
    if (brand !== "bhyve") await node.printed(name, "main");
    if (!mayRepeat) expect(mainOf(pod).restartCount).toBe(0);
    if (!mayRepeat && brand !== "bhyve") expect(await node.logs(name)).toBe("init\nmain\n");
    await node.delete(name);
    await node.gone(name);
  }

  test.each(["reddwarf", "lx", "sparse", "bhyve"])(
    "a pod of the brand %s runs, and leaves nothing",
    async (brand) => {
      const spec = await specFor(brand);
      let node, wanted;
      /** Gives the calls of a life without faults, which must leave only the image. */
      async function rehearse() {
        await node?.stop();
        node = await FaultyNode.on(cluster, `node-${++count}`, brand === "bhyve" ? ["reddwarf"] : [brand]);
        await node.startAgent();
        await node.networkSettled();
        const before = await node.belongingsAtRest();
        const steps = await node.stepsOf(() => live(node, brand, spec));
        wanted = [...before, ...node.host.inventory().filter((thing) => thing.includes("/images/"))].sort();
        await node.settlesAt(wanted);
        return steps.filter(({ shape }) => !NETWORK_CHECKS.test(shape));
      }
      async function attempt({ step, fault }) {
        await node.forgetImages();
        const start = node.host.calls.length;
        const spoiled = node.spoil(step, fault);
        // The zlogin that runs a container carries its exit code.
        await live(node, brand, spec, step.shape.includes("pod.sh run") && fault !== "fail");
        await node.settlesAt(wanted);
        expect(node.host.calls.slice(start).filter((call) => call.fault)).toHaveLength(1);
        await spoiled;
      }

      try {
        await tryAll(runsFor(await rehearse()), (run) =>
          attempt(run).catch(async (error) => {
            error.message += `\n${node.agent.stderr.slice(-2000)}`;
            await rehearse();
            throw error;
          }),
        );
      } finally {
        await node?.stop();
      }
    },
    TIMEOUT_MS,
  );

  test(
    "the agent's first start sets the host up, with its routes and its Services' addresses",
    async () => {
      const [steps, wanted] = await onNewHost(async (node) => [
        await node.stepsOf(() => node.startAgent().then(() => node.networkSettled())),
        node.host.inventory(),
      ]);
      await tryAll(runsFor(steps), ({ step, fault }) =>
        onNewHost(async (node) => {
          const spoiled = node.spoil(step, fault);
          await (fault === "kill" ? (node.agent = node.spawnAgent()) : node.startAgent());
          await spoiled;
          await until(() => expect(node.host.inventory()).toEqual(wanted));
        }),
      );
    },
    TIMEOUT_MS,
  );

  (FAULTS_ONLY ? test : test.skip)(
    "reddwarf down takes the network down",
    async () => {
      const networkOf = ({ host }) => host.inventory().filter((thing) => NETWORK.test(thing));
      const withNetwork = (work) =>
        onNewHost(async (node) => {
          const before = networkOf(node);
          await node.startAgent();
          await node.networkSettled();
          await node.agent.stop();
          const result = await work(node, () => node.reddwarf("down", "--data-dir", node.dataDir));
          expect(networkOf(node)).toEqual(before);
          return result;
        });
      const steps = await withNetwork((node, down) => node.stepsOf(down));
      const changes = steps.filter(
        ({ shape }) => /^(route|ipnat|ipadm|dladm)/.test(shape) && !READS.test(shape),
      );
      const runs = runsFor(changes).filter(({ fault }) => fault !== "kill" && fault !== "hang");
      await tryAll(runs, ({ step, fault }) =>
        withNetwork(async (node, down) => {
          const [, { code }] = await Promise.all([node.spoil(step, fault), down()]);
          expect(code).toBe(0);
        }),
      );
    },
    TIMEOUT_MS,
  );
});
