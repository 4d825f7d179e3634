import { LOCAL_PROVISIONER, localVolumeFor, SELECTED_NODE_ANNOTATION } from "@reddwarf/core";
import fc from "fast-check";
import { planClaim } from "../src/volume-binding/plan-claim";
import { planVolume } from "../src/volume-binding/plan-volume";

const accessModes = ["ReadWriteOnce"];
const aClaim = (name, spec = {}, metadata = {}) => ({
  metadata: { namespace: "ns", name, uid: `uid-${name}`, ...metadata },
  spec: { accessModes, resources: { requests: { storage: "2Gi" } }, storageClassName: "", ...spec },
  status: { phase: "Pending" },
});
const aVolume = (name, storage = "2Gi", spec = {}, metadata = {}) => ({
  metadata: { name, ...metadata },
  spec: { accessModes, capacity: { storage }, persistentVolumeReclaimPolicy: "Retain", ...spec },
  status: { phase: "Available" },
});
const refTo = (name, uid?) => ({ claimRef: { namespace: "ns", name, uid } });
const aClass = (name, provisioner, volumeBindingMode, annotations?) => [
  name,
  { metadata: { name, annotations }, provisioner, volumeBindingMode },
];
const CLASSES = new Map([
  aClass("local", LOCAL_PROVISIONER, "WaitForFirstConsumer", {
    "storageclass.kubernetes.io/is-default-class": "true",
  }),
  aClass("hasty", LOCAL_PROVISIONER, "Immediate"),
  aClass("patient", "example.com/disk", "WaitForFirstConsumer"),
  aClass("cloud", "example.com/disk", "Immediate"),
]);
const hasNode = (name) => name === "here";
const supplyOf = (volumes, nodesUsing = []) => ({
  classes: { get: (name) => CLASSES.get(name), list: () => [...CLASSES.values()] },
  volume: (name) => volumes.find(({ metadata }) => metadata.name === name),
  reservedFor: ({ metadata }) => volumes.filter(({ spec }) => spec.claimRef?.name === metadata.name),
  unreserved: () => volumes.filter(({ spec }) => !spec.claimRef),
  hasNode,
  nodesUsing: () => nodesUsing,
});
const told = ({ note }) => note && `${note.reason}: ${note.message}`;
const local = { storageClassName: "local" };
const on = (node) => ({ annotations: { [SELECTED_NODE_ANNOTATION]: node } });

test.each([
  ["the smallest that fits", {}, [aVolume("large", "9Gi"), aVolume("small", "1Gi"), aVolume("want", "3G")]],
  ["one that is reserved for it", {}, [aVolume("free"), aVolume("want", "9Gi", { ...refTo("c"), ...local })]],
  [
    "none of an earlier claim of its name",
    {},
    [aVolume("old", "2Gi", refTo("c", "old")), aVolume("want", "9Gi")],
  ],
  ["the one that it names", { volumeName: "want" }, [aVolume("free"), aVolume("want", "9Gi")]],
  [
    "one without a class that it names, in spite of the default",
    { volumeName: "want", ...local },
    [aVolume("want")],
  ],
  [
    "the one that it selects",
    { selector: { matchLabels: { a: "b" } } },
    [aVolume("free"), aVolume("want", "9Gi", {}, { labels: { a: "b" } })],
  ],
  [
    "one of its class and mode",
    {},
    [aVolume("a", "2Gi", local), aVolume("b", "2Gi", { volumeMode: "Block" }), aVolume("want", "9Gi")],
  ],
  [
    "the scheduler's choice",
    local,
    [aVolume("free", "2Gi", local), aVolume("want", "9Gi", { ...local, ...refTo("c") })],
  ],
])("a claim takes %s", (_title, spec, volumes) => {
  const { volume } = planClaim(aClaim("c", spec), supplyOf(volumes)).write;
  expect(volume).toMatchObject({ metadata: { name: "want" }, spec: refTo("c", "uid-c") });
});

test.each([
  [{}, [aVolume("v", "1Gi")], /^FailedBinding: .*"v" is too small/],
  [{ volumeName: "v" }, [], /^FailedBinding: .*does not exist/],
  [{ volumeName: "v" }, [aVolume("v", "2Gi", refTo("other"))], /^FailedBinding: .*another claim/],
  [{ volumeName: "v", accessModes: ["ReadWriteMany"] }, [aVolume("v")], /^VolumeMismatch: .*ReadWriteMany/],
  [{ volumeName: "v", storageClassName: "hasty" }, [aVolume("v")], /^VolumeMismatch: .*storageClassName/],
  [
    { volumeName: "v", ...local },
    [aVolume("v", "2Gi", { storageClassName: "cloud" })],
    /^VolumeMismatch: .*storageClassName/,
  ],
  [{ volumeName: "v", ...local }, [aVolume("v", "1Gi")], /^VolumeMismatch: .*too small/],
  [{ storageClassName: "typo" }, [], /^ProvisioningFailed: .*"typo" not found/],
  [local, [aVolume("v", "2Gi", local)], /^WaitForFirstConsumer/],
  [{ ...local, accessModes: ["ReadWriteMany"] }, [], /^ProvisioningFailed: .*can't offer ReadWriteMany/],
  [{ ...local, volumeMode: "Block" }, [], /^ProvisioningFailed: .*Block/],
  [{ ...local, dataSourceRef: { name: "other" } }, [], /^ProvisioningFailed: .*dataSourceRef/],
  [{ storageClassName: "hasty" }, [], /^ProvisioningFailed: .*needs volumeBindingMode/],
  [{ storageClassName: "cloud" }, [], /^ExternalProvisioning: .*example.com\/disk/],
])("a claim with %j waits, and says why (%#)", (spec, volumes, why) => {
  const step = planClaim(aClaim("c", spec), supplyOf(volumes));
  expect(told(step)).toMatch(why);
  expect(step.write?.volume).toBeUndefined();
});

test("a claim that is being deleted takes no volume", () => {
  expect(planClaim(aClaim("c", {}, { deletionTimestamp: "now" }), supplyOf([aVolume("v")]))).toEqual({});
});

test.each([
  ["takes that node", local, [], ["gone", "here"], "here"],
  ["waits for that node", local, [], ["gone"], undefined],
  ["gets no empty volume while a free one fits", local, [aVolume("v", "2Gi", local)], ["here"], undefined],
  ["is left to another provisioner", { storageClassName: "patient" }, [], ["here"], undefined],
])("a claim whose pod already has a node %s", (_title, spec, volumes, nodes, selected) => {
  const { write } = planClaim(aClaim("c", spec), supplyOf(volumes, nodes));
  expect(write?.claim.metadata.annotations[SELECTED_NODE_ANNOTATION]).toBe(selected);
});

test("a claim whose selected node is gone goes back to the scheduler", () => {
  expect(planClaim(aClaim("c", local, on("gone")), supplyOf([])).write.claim.metadata.annotations).toEqual(
    {},
  );
});

test.each([
  ["ClaimLost", []],
  ["ClaimMisbound", [aVolume("v", "2Gi", refTo("other", "uid-other"))]],
])("a bound claim is Lost: %s", (reason, volumes) => {
  const claim = aClaim(
    "c",
    { volumeName: "v" },
    { annotations: { "pv.kubernetes.io/bind-completed": "yes" } },
  );
  expect(planClaim(claim, supplyOf(volumes))).toMatchObject({
    write: { claim: { status: { phase: "Lost" } } },
    note: { reason },
  });
});

test.each([
  ["Retain", undefined, "Released"],
  ["Delete", "example.com/disk", "Released"],
  ["Delete", undefined, "Failed"],
  ["Recycle", undefined, "Failed"],
])("without its claim, a volume with %s from %s is %s", (policy, provisioner, phase) => {
  const spec = { ...refTo("c", "earlier"), persistentVolumeReclaimPolicy: policy };
  const volume = aVolume("v", "2Gi", spec, {
    annotations: { "pv.kubernetes.io/provisioned-by": provisioner },
  });
  expect(planVolume(volume, aClaim("c"), hasNode).write.volume).toMatchObject({ spec, status: { phase } });
});

test("a volume waits for its node to come back, until it is deleted", () => {
  const draft = localVolumeFor(aClaim("c"), CLASSES.get("local"), {
    node: "gone",
    hostname: "gone",
    path: "/v",
  });
  const volume = { ...draft, status: { phase: "Released" } };
  expect(planVolume(volume, undefined, hasNode)).toEqual({
    note: expect.objectContaining({ reason: "NodeGone" }),
  });
  volume.metadata.deletionTimestamp = "now";
  expect(planVolume(volume, undefined, hasNode).write.volume.metadata.finalizers).toEqual([]);
  expect(planVolume(volume, undefined, () => true)).toEqual({});
});

test("whatever the order of steps and the age of the caches, no two claims get one volume and none is wasted", () => {
  const move = fc.record({ key: fc.nat(), claimsAge: fc.nat(6), volumesAge: fc.nat(6) });
  const property = fc.property(
    fc.integer({ min: 1, max: 4 }),
    fc.array(move, { maxLength: 80, size: "max" }),
    (count, moves) => {
      const claims = ["a", "b", "c"].map((name) => aClaim(name));
      const volumes = Array.from({ length: count }, (_, n) => aVolume(`v${n}`));
      const history = [[...claims, ...volumes]];
      const seen = (age) => history[Math.max(0, history.length - 1 - age)];
      const boundNames = () =>
        seen(0)
          .slice(0, 3)
          .flatMap(({ spec }) => spec.volumeName ?? []);

      function reconcile({ key, claimsAge, volumesAge }) {
        const [cachedClaims, cachedVolumes] = [seen(claimsAge).slice(0, 3), seen(volumesAge).slice(3)];
        const object = [...cachedClaims, ...cachedVolumes][key % (3 + count)];
        const claim = cachedClaims.find(({ metadata }) => metadata.name === object.spec.claimRef?.name);
        const { write } = object.spec.capacity
          ? planVolume(object, claim, hasNode)
          : planClaim(object, supplyOf(cachedVolumes));
        const next = write?.claim ?? write?.volume;
        const { name, resourceVersion } = next?.metadata ?? {};
        const at = seen(0).findIndex(
          ({ metadata }) => metadata.name === name && metadata.resourceVersion === resourceVersion,
        );
        if (at >= 0)
          history.push(
            seen(0).with(at, { ...next, metadata: { ...next.metadata, resourceVersion: history.length } }),
          );
        expect(new Set(boundNames()).size).toBe(boundNames().length);
      }

      moves.forEach(reconcile);
      for (let key = 0; key < 80; key++) reconcile({ key, claimsAge: 0, volumesAge: 0 });
      const phases = seen(0).map(({ status }) => status.phase);
      expect(phases.filter((phase) => phase === "Bound")).toHaveLength(2 * Math.min(count, 3));
      expect(seen(0).filter(({ spec }) => spec.claimRef)).toHaveLength(Math.min(count, 3));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});
