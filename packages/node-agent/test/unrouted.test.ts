import { createServer } from "node:http";
import { EndpointSlices, Events, Nodes, Services } from "@reddwarf/core";
import { listen } from "@reddwarf/daemon";
import { until } from "@reddwarf/testing";
import { TestNode } from "./test-node";

describe("under the process runtime", () => {
  let node, service;
  const ref = (name) => ({ namespace: "default", name });
  const create = (name, spec) =>
    node.client.create(Services, { metadata: ref(name), spec: { ports: [{ port: 80 }], ...spec } });

  beforeAll(async () => {
    node = await TestNode.start(["--runtime", "process"]);
    service = await create("web", { type: "NodePort" });
  }, 60_000);
  afterAll(() => node.stop());

  test("a Service with a cluster IP is told once that it is not routed", async () => {
    await node.client.update(Services, { ...service, metadata: { ...service.metadata, labels: { a: "b" } } });
    await create("headless", { clusterIP: "None" });
    await create("last", {});
    for (const name of ["web", "last"]) await node.event(name, /NotRouted: .*under --runtime process/);
    const { items } = await node.client.list(Events, { fieldSelector: "reason=NotRouted" });
    expect(items.map(({ involvedObject, count }) => `${involvedObject.name} ${count}`).sort()).toEqual(["last 1", "web 1"]);
  });

  test("a node port answers on the loopback while it has a backend", async () => {
    const server = createServer((_, response) => response.setHeader("connection", "close").end("hello")).unref();
    const port = await listen(server, "127.0.0.1", 0);
    const { status } = await node.client.get(Nodes, { name: node.name });
    await node.client.create(EndpointSlices, {
      metadata: { ...ref("web"), labels: { "kubernetes.io/service-name": "web" } },
      addressType: "IPv4",
      ports: [{ name: "", port }],
      endpoints: [{ addresses: [status.addresses[0].address] }],
    });
    const get = async () => (await fetch(`http://127.0.0.1:${service.spec.ports[0].nodePort}`)).text();
    await until(async () => expect(await get()).toBe("hello"));
    await node.client.delete(EndpointSlices, ref("web"));
    await until(() => expect(get()).rejects.toThrow());
    server.close();
  });
});
