import {
  ClusterRoles,
  ConfigMaps,
  controllerReference,
  Deployments,
  findCondition,
  Namespaces,
  Pods,
  ReplicaSets,
  Secrets,
} from "@reddwarf/core";
import { describeWith, until } from "@reddwarf/testing";
import { podOf, useControlledCluster, workload } from "../support/controlled-cluster";

const api = useControlledCluster();
const { kubectl, create, get, list, untilCount, untilGone, untilMatches } = api;
const HELD = { finalizers: ["example.com/hold"] };
const DELETING = { metadata: { deletionTimestamp: expect.any(String) } };

const referenceTo = (owner, resource = ConfigMaps) => ({
  ...controllerReference(resource, owner),
  controller: false,
});
const ownedBy = (...owners) => ({ metadata: { ownerReferences: owners.map((owner) => referenceTo(owner)) } });
const letGo = (resource, name) =>
  api.client.patch(resource, api.ref(name), { metadata: { finalizers: null } });

/** Resolves once the collector has dealt with a Secret that is younger than all that came before. */
async function collectorHasLooked() {
  await create(Secrets, "marker", ownedBy({ metadata: { name: "nobody", uid: "none" } }));
  await untilGone(Secrets, "marker");
}

describeWith(["kubectl"], "kubectl delete", () => {
  async function deployed(image) {
    await create(Deployments, "web", workload(2, { template: podOf(image) }));
    await untilMatches(Deployments, "web", { status: { readyReplicas: 2 } });
  }

  test("takes a Deployment's ReplicaSet and pods with it", async () => {
    await deployed("v1");
    await kubectl("delete", "deployment/web");
    await untilCount(ReplicaSets, 0);
    await untilCount(Pods, 0);
  });

  test("--cascade=foreground keeps the owners until the pods have ended", async () => {
    await deployed("lingering");
    await kubectl("delete", "deployment/web", "--cascade=foreground", "--wait=false");
    await until(async () => expect(await list(Pods)).toMatchObject([DELETING, DELETING]));
    expect([await get(Deployments, "web"), ...(await list(ReplicaSets))]).toMatchObject([DELETING, DELETING]);
    await kubectl("delete", "pods", "--all", "--force");
    await untilGone(Deployments, "web");
    expect(await list(ReplicaSets)).toEqual([]);
  });

  test("--cascade=orphan leaves the pods running, for a new Deployment to adopt", async () => {
    await deployed("v1");
    const pods = await list(Pods);
    await kubectl("delete", "deployment/web", "--cascade=orphan");
    expect((await list(ReplicaSets)).map(({ metadata }) => metadata.ownerReferences)).toEqual([undefined]);
    await deployed("v1");
    expect(await list(Pods)).toEqual(pods);
  });

  test("empties a namespace, pods first, and says what it is waiting for", async () => {
    await deployed("lingering");
    await create(Secrets, "held", { metadata: HELD });
    const remaining = async (type) =>
      findCondition((await api.client.get(Namespaces, { name: api.namespace })).status.conditions, type);
    await kubectl("delete", "namespace", api.namespace, "--wait=false");
    await until(async () =>
      expect((await remaining("NamespaceContentRemaining")).message).toMatch(/: pods \(2\)$/),
    );
    expect(await get(Secrets, "held")).not.toMatchObject(DELETING);

    await kubectl("delete", "pods", "--all", "--force");
    await until(async () =>
      expect((await remaining("NamespaceFinalizersRemaining")).message).toMatch(/: example.com\/hold \(1\)$/),
    );
    await letGo(Secrets, "held");
    await untilGone(Namespaces, api.namespace);
    expect([await list(Deployments), await list(ConfigMaps)]).toEqual([[], []]);
  });
});

describe("the garbage collector", () => {
  test("keeps an object until its last owner has gone", async () => {
    const [first, second] = [await create(ConfigMaps, "first"), await create(ConfigMaps, "second")];
    await create(Secrets, "shared", ownedBy(first, second));
    await api.client.delete(ConfigMaps, first.metadata);
    await untilMatches(Secrets, "shared", ownedBy(second));
    await api.client.delete(ConfigMaps, second.metadata);
    await untilGone(Secrets, "shared");
  });

  test("is not fooled by a namesake of the owner", async () => {
    const owner = await create(ConfigMaps, "owner");
    await create(Secrets, "child", ownedBy({ metadata: { ...owner.metadata, uid: "earlier" } }));
    await untilGone(Secrets, "child");
  });

  test("spares what it can't judge: an unknown kind of owner, or a namespaced owner of a cluster's object", async () => {
    const reference = { apiVersion: "example.com/v1", kind: "Widget", name: "w", uid: "w" };
    await create(Secrets, "child", { metadata: { ownerReferences: [reference] } });
    await api.client.create(ClusterRoles, {
      metadata: { name: api.namespace, ...ownedBy(await create(ConfigMaps, "owner")).metadata },
    });
    await collectorHasLooked();
    expect([await get(Secrets, "child"), await get(ClusterRoles, api.namespace)]).not.toContain(undefined);
  });

  test.each(["Background", "Foreground"])("collects a cycle in the %s", async (propagationPolicy) => {
    const a = await create(ConfigMaps, "a");
    const c = await create(ConfigMaps, "c", ownedBy(await create(ConfigMaps, "b", ownedBy(a))));
    await api.client.patch(ConfigMaps, a.metadata, ownedBy(c));
    await api.client.delete(ConfigMaps, a.metadata, { propagationPolicy });
    for (const name of "abc") await untilGone(ConfigMaps, name);
  });

  test("waits in the foreground only for dependents that block", async () => {
    const owner = await create(ConfigMaps, "owner");
    for (const blockOwnerDeletion of [true, false]) {
      await create(Secrets, `blocks-${blockOwnerDeletion}`, {
        metadata: { ...HELD, ownerReferences: [{ ...referenceTo(owner), blockOwnerDeletion }] },
      });
    }
    await collectorHasLooked();
    await api.client.delete(ConfigMaps, owner.metadata, { propagationPolicy: "Foreground" });
    await until(async () => expect(await list(Secrets)).toMatchObject([DELETING, DELETING]));
    expect(await get(ConfigMaps, "owner")).toMatchObject(DELETING);
    await letGo(Secrets, "blocks-true");
    await untilGone(ConfigMaps, "owner");
  });

  test("catches up on what was deleted while it was not running", async () => {
    const [gone, orphaning, kept] = await Promise.all(
      ["gone", "orphaning", "kept"].map((name) => create(ConfigMaps, name)),
    );
    for (const owner of [gone, orphaning, kept])
      await create(Secrets, `of-${owner.metadata.name}`, ownedBy(owner));
    expect(await api.controller.stop()).toMatchObject({
      code: 0,
      stderr: expect.not.stringMatching(/"level":"(error|warn)"/),
    });
    await api.client.delete(ConfigMaps, gone.metadata);
    await api.client.delete(ConfigMaps, orphaning.metadata, { propagationPolicy: "Orphan" });
    await api.cluster.startDaemon("controller");
    await untilGone(ConfigMaps, "orphaning");
    await until(async () =>
      expect((await list(Secrets)).map(({ metadata }) => metadata.name)).toEqual(["of-kept", "of-orphaning"]),
    );
  });
});
