// `pnpm test:faults` spoils each call in every way. By default each is spoiled in one.
import { describeWith, until } from "@reddwarf/testing";
import { ILLUMOS } from "@reddwarf/testing/illumos";
import { claimsOn, using } from "../volumes/claims";
import { shapeOf } from "./faulty-node";
import { ZonesNode } from "./zones-node";

const PARENT = "rpool/reddwarf/volumes/persistent";
const FAULTS = ["fail", "half", "fail-after", "hang-after"];
const IS_THOROUGH = process.env.FAULTS_ONLY !== undefined;

describeWith(ILLUMOS, "persistent volumes as ZFS datasets", () => {
  let node, claims;
  const datasets = () => node.host.inventory().filter((thing) => thing.includes(`${PARENT}/`));
  const quotaOf = async ({ metadata }) =>
    Number(await node.host.sh(`zfs get -Hp -o value quota ${PARENT}/${metadata.name}`));

  beforeAll(async () => {
    node = await ZonesNode.start(["--pod-network", "loopback"]);
    await Promise.all([
      node.startAgent(),
      node.cluster.startDaemon("controller", ["--node-monitor-grace-period", "1h"]),
    ]);
    claims = claimsOn(node);
  });
  afterAll(() => node.stop());

  /** Kills the agent at a call that hangs. */
  async function spoil(matches, fault, whileDead = async () => {}) {
    await node.host.inject(matches, fault);
    if (fault !== "hang-after") return;
    await node.agent.stop("SIGKILL");
    node.host.heal();
    await whileDead();
    await node.startAgent();
  }

  async function liveAndDie(name) {
    const volume = await claims.provision(name);
    expect(datasets()).toEqual([`filesystem ${PARENT}/${volume.metadata.name}`]);
    expect(await quotaOf(volume)).toBe(8 * 2 ** 20);
    await claims.grow(name, "16Mi");
    await claims.bound(name, "16Mi");
    expect(await quotaOf(volume)).toBe(16 * 2 ** 20);
    await claims.drop(name);
    await claims.becomes(volume, undefined);
    expect(datasets()).toEqual([]);
  }

  test("data outlives its zone, and goes with its claim", async () => {
    await claims.provision("notes");
    await node.complete("writer", using("notes", "echo first >file", { securityContext: { fsGroup: 2000 } }));
    await node.remove("writer");
    await node.complete(
      "reader",
      using("notes", "cat file; stat -c %g file; touch other", { source: { readOnly: true } }),
    );
    expect(await node.logs("reader")).toMatch(/^first\n2000\n.*Read-only/);
    await claims.drop("notes");
    await node.remove("reader");
    await until(() => expect(datasets()).toEqual([]));
  });

  test("a volume is made, expanded and deleted whichever call fails", async () => {
    const start = node.host.calls.length;
    await liveAndDie("undisturbed");
    const isAgents = ({ line }) => line.includes(PARENT) && !line.startsWith("zfs get");
    const calls = node.host.calls.slice(start).filter(isAgents);
    expect(calls.map(shapeOf).join("\n")).toMatch(/create.*set quota.*set quota.*destroy/s);
    for (const index of calls.keys()) {
      // Counted from the end, so that the destroy gets the kill.
      for (const fault of IS_THOROUGH
        ? FAULTS
        : [FAULTS.at(-1 - ((calls.length - 1 - index) % FAULTS.length))]) {
        let seen = 0;
        await Promise.all([
          spoil((call) => isAgents(call) && seen++ === index, fault),
          liveAndDie(`${fault}-${index}`),
        ]);
      }
    }
  }, 180_000);

  test("a dataset that was made for a claim which went while the agent was dead is removed", async () => {
    const dropIt = async () => {
      expect(datasets()).toHaveLength(1);
      await claims.drop("fleeting");
    };
    await Promise.all([spoil(/zfs set quota/, "hang-after", dropIt), claims.ask("fleeting")]);
    await until(() => expect(datasets()).toEqual([]));
  });
});
