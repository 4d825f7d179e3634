import {
  EndpointSlices,
  EndpointsResource,
  Events,
  Nodes,
  Pods,
  serviceBackends,
  Services,
} from "@reddwarf/core";
import { describeWith, until } from "@reddwarf/testing";
import { useControlledCluster } from "../support/controlled-cluster";

describeWith(["redis-server"], "Services", () => {
  const it = useControlledCluster();
  const STATUS = { subresource: "status" };
  const readiness = (ready) => [{ type: "Ready", status: ready ? "True" : "False" }];
  const addNode = (name, address, labels = {}) =>
    it.client.create(Nodes, {
      metadata: { name, labels },
      status: { conditions: readiness(true), addresses: [{ type: "InternalIP", address }] },
    });
  const setReady = (name, ready) =>
    it.client.patch(Pods, it.ref(name), { status: { conditions: readiness(ready) } }, STATUS);
  async function addPod(name, podIP, labels = { app: "web" }) {
    const containers = [{ name: "main", image: "v1", ports: [{ name: "http", containerPort: 8080 }] }];
    await it.create(Pods, name, { metadata: { labels }, spec: { nodeName: "a", containers } });
    await it.client.patch(
      Pods,
      it.ref(name),
      { status: { phase: "Running", podIP, conditions: readiness(true) } },
      STATUS,
    );
  }
  const addService = (name, spec = {}) =>
    it.create(Services, name, {
      spec: { selector: { app: "web" }, ports: [{ port: 80, targetPort: "http" }], ...spec },
    });
  const untilBackends = (service, expected) =>
    until(async () => {
      const backends = serviceBackends(service, await it.list(EndpointSlices), service.spec.ports[0]);
      const states = (backend) => ["ready", "serving", "terminating"].filter((key) => backend[key]);
      expect(backends.map((each) => [`${each.address}:${each.port}`, ...states(each)].join(" "))).toEqual(
        expected,
      );
    });

  beforeAll(() => addNode("a", "192.0.2.1", { "topology.kubernetes.io/zone": "east" }));

  test("endpoints follow a pod from its start to its end, in one slice", async () => {
    const types = [];
    await it.record(EndpointSlices, ({ type }) => types.push(type));
    const service = await addService("web");
    await it.untilCount(EndpointSlices, 1);
    await addPod("one", "10.88.0.2");
    await untilBackends(service, ["10.88.0.2:8080 ready serving"]);
    expect((await it.list(EndpointSlices))[0].endpoints).toMatchObject([{ nodeName: "a", zone: "east" }]);
    await it.untilMatches(EndpointsResource, "web", {
      subsets: [{ addresses: [{ ip: "10.88.0.2" }], ports: [{ port: 8080 }] }],
    });
    await setReady("one", false);
    await untilBackends(service, ["10.88.0.2:8080"]);
    await it.untilMatches(EndpointsResource, "web", {
      subsets: [{ notReadyAddresses: [{ ip: "10.88.0.2" }] }],
    });
    await setReady("one", true);
    await it.client.delete(Pods, it.ref("one"));
    await untilBackends(service, ["10.88.0.2:8080 serving terminating"]);
    await it.client.delete(Pods, it.ref("one"), { gracePeriodSeconds: 0 });
    await untilBackends(service, []);
    expect(types.filter((type) => type !== "MODIFIED")).toEqual(["ADDED"]);

    await it.client.delete(Services, it.ref("web"));
    await it.untilCount(EndpointSlices, 0);
    await it.untilGone(EndpointsResource, "web");
  });

  test("endpoints follow a change of labels and of the selector", async () => {
    await Promise.all([addPod("one", "10.88.0.2"), addPod("two", "10.88.0.3", { app: "db" })]);
    const service = await addService("web");
    await untilBackends(service, ["10.88.0.2:8080 ready serving"]);
    await it.client.patch(Services, it.ref("web"), { spec: { selector: { app: "db" } } });
    await untilBackends(service, ["10.88.0.3:8080 ready serving"]);
    await it.client.patch(Pods, it.ref("one"), { metadata: { labels: { app: "db" } } });
    await it.client.patch(Pods, it.ref("two"), { metadata: { labels: { app: null } } });
    await untilBackends(service, ["10.88.0.2:8080 ready serving"]);
  });

  test("edited and deleted endpoints are put right", async () => {
    await addPod("one", "10.88.0.2");
    const service = await addService("web");
    const repaired = async () => {
      await untilBackends(service, ["10.88.0.2:8080 ready serving"]);
      await it.untilMatches(EndpointsResource, "web", { subsets: [{ addresses: [{ ip: "10.88.0.2" }] }] });
      return (await it.untilCount(EndpointSlices, 1))[0].metadata;
    };
    await it.client.patch(EndpointSlices, await repaired(), { endpoints: [{ addresses: ["10.88.9.9"] }] });
    await it.client.patch(EndpointsResource, it.ref("web"), { subsets: null });
    await it.client.patch(EndpointSlices, await repaired(), {
      metadata: { labels: { "kubernetes.io/service-name": "other" } },
    });
    await it.client.delete(EndpointSlices, await repaired());
    await it.client.delete(EndpointsResource, it.ref("web"));
    await repaired();
  });

  test("hand-written Endpoints are mirrored until the Service gets a selector", async () => {
    const subsets = [
      { addresses: [{ ip: "192.0.2.7" }], notReadyAddresses: [{ ip: "192.0.2.8" }], ports: [{ port: 5432 }] },
    ];
    await it.create(EndpointsResource, "db", { subsets });
    const service = await addService("db", { selector: undefined });
    await untilBackends(service, ["192.0.2.7:5432 ready serving", "192.0.2.8:5432"]);
    await addPod("one", "10.88.0.2");
    await it.client.patch(Services, it.ref("db"), { spec: { selector: { app: "web" } } });
    await untilBackends(service, ["10.88.0.2:8080 ready serving"]);
  });

  test("hand-written Endpoints go with their Service", async () => {
    await it.create(EndpointsResource, "db", {
      subsets: [{ addresses: [{ ip: "192.0.2.7" }], ports: [{ port: 1 }] }],
    });
    await untilBackends(await addService("db", { selector: undefined }), ["192.0.2.7:1 ready serving"]);
    await it.client.delete(Services, it.ref("db"));
    await it.untilGone(EndpointsResource, "db");
    await it.untilCount(EndpointSlices, 0);
  });

  test("a LoadBalancer gets the ready nodes' addresses, once its port is free", async () => {
    const untilIngress = (name, ips) =>
      until(async () =>
        expect((await it.get(Services, name)).status.loadBalancer.ingress?.map(({ ip }) => ip)).toEqual(ips),
      );
    await addService("theirs", { type: "LoadBalancer", loadBalancerClass: "example.com/other" });
    await addService("older", { type: "LoadBalancer" });
    await untilIngress("older", ["192.0.2.1"]);
    await addService("newer", { type: "LoadBalancer" });
    await until(async () =>
      expect(await it.list(Events)).toMatchObject([
        {
          involvedObject: { name: "newer" },
          reason: "PortInUse",
          message: expect.stringMatching(/80\/TCP.*\/older/),
        },
      ]),
    );
    await addNode("b", "192.0.2.2");
    await untilIngress("older", ["192.0.2.1", "192.0.2.2"]);
    await untilIngress("newer", undefined);
    await it.client.patch(Nodes, { name: "b" }, { status: { conditions: readiness(false) } }, STATUS);
    await it.client.patch(Services, it.ref("older"), { spec: { type: "ClusterIP" } });
    await untilIngress("newer", ["192.0.2.1"]);
    await untilIngress("older", undefined);
    await untilIngress("theirs", undefined);
  });
});
