import { TestCluster } from "@reddwarf/testing";
import { describeHostConfig } from "../support/host-config-tests";

let cluster;
beforeAll(async () => {
  cluster = await TestCluster.start();
  await cluster.startDaemon("controller");
});
afterAll(() => cluster.stop());

describeHostConfig("built in", () => cluster.config, { group: "reddwarf.io", isBuiltIn: true });
describeHostConfig("under a vendor's group", () => cluster.config, { group: "hosts.acme.example" });
