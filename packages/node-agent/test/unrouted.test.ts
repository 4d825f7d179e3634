import { createServer } from "node:http";
import { Events, Services } from "@reddwarf/core";
import { listen } from "@reddwarf/daemon";
import { until } from "@reddwarf/testing";
import { IDLE, shell, TestNode } from "./test-node";

describe("under the process runtime", () => {
  let node, service;
  const ref = (name) => ({ namespace: "default", name });
  const create = (name, spec) =>
    node.client.create(Services, { metadata: ref(name), spec: { ports: [{ port: 80 }], ...spec } });

  beforeAll(async () => {
    node = await TestNode.start(["--runtime", "process"]);
    service = await create("web", {
      type: "NodePort",
      selector: { app: "web" },
      ports: [{ port: 80, targetPort: "http" }],
    });
  }, 60_000);
  afterAll(() => node.stop());

  test("a Service with a cluster IP is told once that it is not routed", async () => {
    await node.client.update(Services, { ...service, metadata: { ...service.metadata, labels: { a: "b" } } });
    await create("headless", { clusterIP: "None" });
    await create("last", {});
    for (const name of ["web", "last"]) await node.event(name, /NotRouted: .*under --runtime process/);
    const { items } = await node.client.list(Events, { fieldSelector: "reason=NotRouted" });
    expect(items.map(({ involvedObject, count }) => `${involvedObject.name} ${count}`).sort()).toEqual([
      "last 1",
      "web 1",
    ]);
  });

  test("a node port answers on the loopback while it has a backend", async () => {
    const server = createServer((_, response) =>
      response.setHeader("connection", "close").end("hello"),
    ).unref();
    const port = await listen(server, "127.0.0.1", 0);
    const container = shell(IDLE, { ports: [{ name: "http", containerPort: port }] });
    await node.create("web", { containers: [container] }, { labels: { app: "web" } });
    const get = async () => (await fetch(`http://127.0.0.1:${service.spec.ports[0].nodePort}`)).text();
    await until(async () => expect(await get()).toBe("hello"));
    await node.delete("web");
    await until(() => expect(get()).rejects.toThrow());
    server.close();
  });
});
