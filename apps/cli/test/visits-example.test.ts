import { join } from "node:path";
import { isPodReady, PersistentVolumeClaims, PersistentVolumes, Pods } from "@reddwarf/core";
import { built, describeWith, HOSTS_NEED, TestHosts, until } from "@reddwarf/testing";

const EXAMPLE = join(__dirname, "../../../examples/visits");
const NODES = ["a", "b", "c"];
const named = (name) => ({ namespace: "default", name });

describeWith(
  [...HOSTS_NEED, "redis-cli", "busybox", "curl", "dpkg"],
  "examples/visits on three hosts",
  () => {
    let cluster;
    beforeAll(async () => (cluster = await TestHosts.start({ nodes: NODES })), 120_000);
    afterAll(() => cluster.stop(), 120_000);

    /** From outside the cluster. A request that fails has not reached Redis, and doesn't count. */
    async function visit(node) {
      const url = `http://${cluster.host(node).address}:30080`;
      const page = await until(() =>
        cluster.network.router.run(["curl", "-fsS", "--noproxy", "*", "--connect-timeout", "2", url]),
      );
      return Number(/^Visit (\d+), served by web-/.exec(page)[1]);
    }

    test("the web tier finds Redis by name, and the count outlives Redis' pod", async () => {
      const { client } = cluster;
      const build = ["env", `REDDWARF=${built("cli").at(-1)}`, join(EXAMPLE, "build-image"), "--data-dir"];
      await Promise.all(NODES.map((node) => cluster.host(node).run([...build, cluster.dataDir(node)])));
      await cluster.kubectl(["apply", "-f", EXAMPLE]);
      for (const tier of ["statefulset/redis", "deployment/web"])
        await cluster.kubectl(["rollout", "status", "--timeout=60s", tier]);
      const { items: pods } = await client.list(Pods, { namespace: "default" });
      expect(new Set(pods.map(({ spec }) => spec.nodeName)).size).toBeGreaterThan(1);
      for (const [index, node] of NODES.entries()) expect(await visit(node)).toBe(index + 1);

      const first = await client.get(Pods, named("redis-0"));
      await client.delete(Pods, first.metadata);
      await until(async () => {
        const next = await client.get(Pods, first.metadata);
        return next.metadata.uid !== first.metadata.uid && isPodReady(next);
      });
      expect(await visit("a")).toBe(4);

      await cluster.kubectl(["delete", "-f", EXAMPLE]);
      await client.delete(PersistentVolumeClaims, named("data-redis-0"));
      await until(async () => expect((await client.list(PersistentVolumes)).items).toEqual([]));
    }, 180_000);
  },
);
