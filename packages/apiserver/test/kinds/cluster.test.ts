// What the kinds do together with the store: two API servers share one Redis, and a range of 14 addresses.
import { Client } from "@reddwarf/client";
import {
  Events,
  EventsV1Events,
  Namespaces,
  Nodes,
  PersistentVolumeClaims,
  PriorityClasses,
  ResourceV1ResourceClaims,
  ServiceCIDRs,
  Services,
  StorageClasses,
} from "@reddwarf/core";
import { freePort, TestCluster } from "@reddwarf/testing";
import { changed, sample } from "./samples";

const namespace = "kinds";
let cluster, one, other;

beforeAll(async () => {
  cluster = await TestCluster.start({ flags: ["--service-cidr", "10.96.0.0/28"] });
  const port = await freePort();
  await cluster.startApiserver(port);
  one = cluster.client;
  other = new Client({ ...cluster.config, server: `https://127.0.0.1:${port}` });
  await one.create(Namespaces, { metadata: { name: namespace } });
});
afterAll(() => {
  other?.close();
  return cluster.stop();
});

const mergePatch = (path, body) =>
  cluster.request("PATCH", path, { body, headers: { "content-type": "application/merge-patch+json" } });

describe("Services", () => {
  const path = `/api/v1/namespaces/${namespace}/services`;
  afterEach(() => cluster.request("DELETE", path));

  const service = (client, name, spec = {}) =>
    client.create(Services, { metadata: { namespace, name }, spec: { ports: [{ port: 80 }], ...spec } });

  /** Both servers create at once. */
  async function race(count, spec) {
    const results = await Promise.allSettled(
      Array.from({ length: count }, (_, index) => service(index % 2 ? one : other, `s${index}`, spec)),
    );
    return {
      made: results.flatMap(({ value }) => value ?? []),
      errors: results.flatMap(({ reason }) => reason ?? []),
    };
  }

  test("two servers hand out each address once, and then say that the range is full", async () => {
    const { made, errors } = await race(20);
    const all = Array.from({ length: 13 }, (_, index) => `10.96.0.${index + 2}`);
    expect(made.map(({ spec }) => spec.clusterIP).sort()).toEqual(all.sort());
    for (const error of errors)
      expect(error).toMatchObject({
        code: 500,
        message: "failed to allocate a cluster IP: range is full (10.96.0.0/28)",
      });

    await one.delete(Services, made[0].metadata);
    expect((await service(other, "heir")).spec.clusterIP).toBe(made[0].spec.clusterIP);
  });

  test("likewise each node port", async () => {
    const ports = Array.from({ length: 692 }, (_, index) => ({ name: `p${index}`, port: index + 1 }));
    const { made, errors } = await race(5, { type: "NodePort", ports });
    const given = made.flatMap(({ spec }) => spec.ports.map(({ nodePort }) => nodePort));
    expect(given.sort()).toEqual(Array.from({ length: 2768 }, (_, index) => 30_000 + index));
    expect(errors).toMatchObject([
      { code: 500, message: "failed to allocate a node port: range is full (30000-32767)" },
    ]);
  });

  test.each([
    { field: "spec.clusterIPs", spec: { clusterIP: "10.96.0.9" } },
    { field: "spec.ports[0].nodePort", spec: { type: "NodePort", ports: [{ port: 80, nodePort: 30_001 }] } },
    {
      field: "spec.healthCheckNodePort",
      spec: { type: "LoadBalancer", externalTrafficPolicy: "Local", healthCheckNodePort: 30_002 },
    },
  ])("of those that ask for the same $field, one wins", async ({ field, spec }) => {
    const { made, errors } = await race(6, spec);
    expect(made).toHaveLength(1);
    for (const error of errors) expect(error).toMatchObject({ code: 422, details: { causes: [{ field }] } });
  });

  test("a change of type frees what the new type lacks", async () => {
    const rivals = {
      health: { type: "NodePort", ports: [{ port: 80, nodePort: 30_002 }] },
      port: { type: "NodePort", ports: [{ port: 80, nodePort: 30_001 }] },
      address: { clusterIP: "10.96.0.9" },
    };
    await service(one, "web", {
      ...rivals.address,
      ...rivals.port,
      type: "LoadBalancer",
      externalTrafficPolicy: "Local",
      healthCheckNodePort: 30_002,
    });
    for (const [freed, spec] of [
      ["health", { type: "NodePort" }],
      ["port", { type: "ClusterIP" }],
      ["address", { type: "ExternalName", externalName: "example.com" }],
    ]) {
      await expect(service(other, freed, rivals[freed])).rejects.toMatchObject({ code: 422 });
      expect((await mergePatch(`${path}/web`, { spec })).code).toBe(200);
      await expect(service(other, freed, rivals[freed])).resolves.toMatchObject({ spec: rivals[freed] });
    }
  });

  test("a dry run takes nothing, and is warned of what is not acted on", async () => {
    const body = {
      metadata: { name: "dry" },
      spec: { clusterIP: "10.96.0.9", ports: [{ port: 80, protocol: "SCTP" }] },
    };
    const { code, headers } = await cluster.request("POST", `${path}?dryRun=All`, { body });
    expect([code, headers.warning]).toEqual([201, expect.stringContaining("SCTP is not forwarded")]);
    await service(other, "wet", body.spec);
  });
});

test("the cluster starts with its own Service, range and priority classes", async () => {
  expect((await one.get(Services, { namespace: "default", name: "kubernetes" })).spec).toMatchObject({
    clusterIP: "10.96.0.1",
    ports: [{ port: 443, targetPort: cluster.port }],
  });
  expect((await one.get(ServiceCIDRs, { name: "kubernetes" })).spec.cidrs).toEqual(["10.96.0.0/28"]);
  expect((await one.list(PriorityClasses)).items.map(({ value }) => value)).toEqual([
    2_000_000_000, 2_000_001_000,
  ]);
  await expect(one.delete(PriorityClasses, { name: "system-node-critical" })).rejects.toMatchObject({
    code: 403,
  });
});

test("a deleted namespace stays until it is finalized", async () => {
  const name = await cluster.createNamespace();
  await one.delete(Namespaces, { name });
  const terminating = await other.get(Namespaces, { name });
  expect(terminating.status.phase).toBe("Terminating");
  const { code } = await cluster.request("PUT", `/api/v1/namespaces/${name}/finalize`, {
    body: { ...terminating, spec: {} },
  });
  expect(code).toBe(200);
  await expect(other.get(Namespaces, { name })).rejects.toMatchObject({ code: 404 });
});

test("a node's brands may have commas between them, and no other label may", async () => {
  const node = (name, key) => one.create(Nodes, { metadata: { name, labels: { [key]: "reddwarf,lx" } } });
  await node("a", "reddwarf.io/zone-brands");
  await expect(node("b", "example.com/brands")).rejects.toMatchObject({ code: 422 });
});

test("an Event is the same object in both groups", async () => {
  await one.create(EventsV1Events, sample("eventsV1Event"));
  expect(await other.get(Events, { namespace, name: "sample" })).toMatchObject({
    message: "It runs",
    involvedObject: { name: "web" },
  });
  const select = async (name) =>
    (await cluster.request("GET", `/apis/events.k8s.io/v1/events?fieldSelector=regarding.name=${name}`)).body
      .items;
  expect(await select("web")).toMatchObject([{ note: "It runs" }]);
  expect(await select("db")).toEqual([]);
});

test("a bound claim grows once its class allows it", async () => {
  const path = `/api/v1/namespaces/${namespace}/persistentvolumeclaims/sample`;
  await one.create(PersistentVolumeClaims, sample("claim"));
  await mergePatch(`${path}/status`, { status: { phase: "Bound" } });
  const grow = async () =>
    (await mergePatch(path, { spec: { resources: { requests: { storage: "3Gi" } } } })).code;
  expect(await grow()).toBe(403);
  await one.create(StorageClasses, {
    metadata: { name: "fast" },
    provisioner: "a",
    allowVolumeExpansion: true,
  });
  expect(await grow()).toBe(200);
});

test("admin access to devices needs a label on the namespace", async () => {
  const claim = changed(sample("deviceClaim"), { "spec.devices.requests.0.exactly.adminAccess": true });
  await expect(one.create(ResourceV1ResourceClaims, claim)).rejects.toMatchObject({
    details: { causes: [{ field: "spec.devices.requests[0].adminAccess" }] },
  });
  await mergePatch(`/api/v1/namespaces/${namespace}`, {
    metadata: { labels: { "resource.kubernetes.io/admin-access": "true" } },
  });
  await one.create(ResourceV1ResourceClaims, claim);
});
