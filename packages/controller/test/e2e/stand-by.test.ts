import { Leases, ServiceAccounts } from "@reddwarf/core";
import { TestCluster, until } from "@reddwarf/testing";

let cluster;
beforeAll(async () => (cluster = await TestCluster.start()));
afterAll(() => cluster.stop());

test("a second controller is ready but idle, and acts once the first has stopped", async () => {
  const { client } = cluster;
  const first = await cluster.startDaemon("controller");
  const second = await cluster.startDaemon("controller");
  await second.printed(/standing by/);
  expect((await first.stop("SIGTERM")).code).toBe(0);

  const namespace = await cluster.createNamespace();
  await until(() => client.get(ServiceAccounts, { namespace, name: "default" }));
  const lease = await client.get(Leases, { namespace: "kube-system", name: "reddwarf-controller" });
  expect(lease.spec.leaseTransitions).toBe(1);
});
