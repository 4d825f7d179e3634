// The SDK and the HostConfig operator against real Kubernetes. The ordinary tests run the same against Reddwarf.
import { connect, runController } from "@reddwarf/client";
import { ConfigMaps, Secrets, ServiceAccounts } from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import { cableTo } from "../packages/client/test/cable";
import { describeHostConfig } from "../packages/controller/test/support/host-config-tests";
import { useServers } from "./harness/servers";

const servers = useServers({ controllers: false });

for (const group of ["reddwarf.io", "hosts.acme.example"])
  describeHostConfig(`HostConfig on Kubernetes, in ${group}`, () => servers.peer, { group });

test.each([
  ["ours", 1],
  ["peer", 3],
])("ten controllers over three kinds hold, to %s, %i connections", async (server, connections) => {
  const cable = await cableTo(Number(new URL(servers[server].server).port));
  const stopping = new AbortController();
  const source = { component: "counted" };
  const context = connect(
    { ...servers[server], server: cable.url },
    { source, logger: console, signal: stopping.signal },
  );
  const kinds = [ConfigMaps, Secrets, ServiceAccounts];
  const reconciled = new Set();
  for (let n = 0; n < 10; n++) {
    const reconcile = async (_object, key) =>
      void (key === `${servers.namespace}/default` && reconciled.add(n));
    void runController({ name: `c${n}`, for: ServiceAccounts, owns: kinds, reconcile }, context);
  }
  try {
    await until(() => reconciled.size === 10);
    await until(
      () => expect([cable.open, context.watchSet.stats().connections]).toEqual([connections, connections]),
      10_000,
    );
  } finally {
    stopping.abort();
    cable.close();
  }
});
