import {
  BIND_COMPLETED_ANNOTATION,
  NO_PROVISIONER,
  PersistentVolumeClaims,
  PersistentVolumes,
  SELECTED_NODE_ANNOTATION,
  StorageClasses,
} from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import { aScheduler } from "./harness";

const aClaim = (name, { metadata, status = {}, ...spec } = {}) => ({
  metadata: { namespace: "default", name, uid: name, resourceVersion: "1", ...metadata },
  spec: { storageClassName: "late", accessModes: ["ReadWriteOnce"], ...spec },
  status,
});
const boundTo = (volumeName) => ({
  volumeName,
  metadata: { resourceVersion: "3", annotations: { [BIND_COMPLETED_ANNOTATION]: "yes" } },
});
const aVolume = (name, host) => ({
  metadata: { name, uid: name, resourceVersion: "1" },
  spec: {
    storageClassName: "manual",
    accessModes: ["ReadWriteOnce"],
    nodeAffinity: {
      required: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: "host", operator: "In", values: [host] }] }],
      },
    },
  },
  status: { phase: "Available" },
});
const using = (name, claimName, fields) => ({
  name,
  volumes: [{ name: "data", persistentVolumeClaim: { claimName } }],
  ...fields,
});

/** Nodes a and b. The watch shows none of the scheduler's writes unless the test passes them on. */
function aCluster(options) {
  const writes = [];
  const patch = async (_resource, { name }, { metadata, spec }) => {
    writes.push(`${name}>${spec?.claimRef.name ?? metadata.annotations[SELECTED_NODE_ANNOTATION]}`);
    return { metadata: { resourceVersion: "2" } };
  };
  const cluster = aScheduler(options, { client: { patch } });
  for (const name of ["a", "b"]) cluster.node({ name, labels: { host: name } });
  const volumeBindingMode = "WaitForFirstConsumer";
  cluster.other(StorageClasses, { metadata: { name: "late" }, provisioner: "disks", volumeBindingMode });
  cluster.other(StorageClasses, {
    metadata: { name: "manual" },
    provisioner: NO_PROVISIONER,
    volumeBindingMode,
  });
  return {
    ...cluster,
    writes,
    claim: (name, fields, type) => cluster.other(PersistentVolumeClaims, aClaim(name, fields), type),
    volume: (name, host) => cluster.other(PersistentVolumes, aVolume(name, host)),
  };
}

test.each([
  ["missing", undefined, 'persistentvolumeclaim "data" not found'],
  ["being deleted", { metadata: { deletionTimestamp: "now" } }, '"data" is being deleted'],
  ["lost", { volumeName: "gone", status: { phase: "Lost" } }, 'non-existent persistentvolume "gone"'],
  ["unbound and immediate", { storageClassName: "" }, "pod has unbound immediate PersistentVolumeClaims"],
  [
    "not to be met anywhere",
    { storageClassName: "manual" },
    "2 node(s) didn't find available persistent volumes",
  ],
])("a pod whose claim is %s says so, and follows its volume once it is bound", async (_name, fields, why) => {
  const { pod, claim, volume, sent, messages } = aCluster();
  if (fields) claim("data", fields);
  pod(using("p", "data"));
  expect(await sent()).toEqual([]);
  expect(messages.get("p")).toContain(why);
  volume("disk", "b");
  claim("data", boundTo("disk"));
  expect(await sent()).toEqual(["p>b"]);
});

test("an ephemeral volume's claim must be the pod's own", async () => {
  const { pod, claim, sent, messages, writes } = aCluster();
  pod({ name: "p", volumes: [{ name: "tmp", ephemeral: {} }] });
  await sent();
  expect(messages.get("p")).toContain('to create the persistentvolumeclaim "p-tmp"');
  claim("p-tmp");
  await sent();
  expect(messages.get("p")).toContain("was not created for this pod");
  claim("p-tmp", { metadata: { ownerReferences: [{ uid: "uid-p", controller: true }] } });
  await sent();
  expect(writes).toEqual(["p-tmp>a"]);
});

test("a ReadWriteOncePod claim goes to one pod at a time", async () => {
  const { pod, claim, volume, sent } = aCluster();
  volume("disk", "a");
  claim("data", { ...boundTo("disk"), accessModes: ["ReadWriteOncePod"] });
  pod(using("first", "data"));
  pod(using("second", "data"));
  expect(await sent()).toEqual(["first>a"]);
  pod(using("first", "data"), "DELETED");
  expect(await sent()).toEqual(["first>a", "second>a"]);
});

test("a volume is chosen for one claim only, and is free again if that pod goes", async () => {
  const { pod, claim, volume, sent, writes } = aCluster();
  volume("disk", "b");
  for (const name of ["one", "two"]) {
    claim(name, { storageClassName: "manual" });
    pod(using(name, name));
  }
  await sent();
  expect(writes).toEqual(["disk>one"]);
  pod(using("one", "one"), "DELETED");
  await until(() => expect(writes).toEqual(["disk>one", "disk>two"]));
});

describe("while a volume is provisioned", () => {
  async function provisioning(options) {
    const cluster = aCluster(options);
    cluster.claim("data");
    cluster.pod(using("p", "data", { requests: { cpu: 3 } }));
    expect([await cluster.sent(), cluster.writes]).toEqual([[], ["data>a"]]);
    return cluster;
  }

  test("the pod holds its room and holds up no other, and pods that share the claim join it", async () => {
    const { pod, claim, volume, sent, writes } = await provisioning();
    pod({ name: "large", requests: { cpu: 3 }, nodeSelector: { host: "a" } });
    pod({ name: "plain" });
    pod(using("sharer", "data"));
    // An event from before the write is no refusal.
    claim("data");
    expect(await sent()).toEqual(["plain>b"]);
    claim("data", boundTo("disk"));
    volume("disk", "a");
    expect(await sent()).toEqual(["plain>b", "p>a", "sharer>a"]);
    expect(writes).toEqual(["data>a"]);
  });

  // prettier-ignore
  test.each([
    ["the provisioner gave up", ({ claim }) => claim("data", { metadata: { resourceVersion: "3" } })],
    ["it was deleted", ({ claim }) => claim("data", {}, "DELETED")],
    ["out of the node's reach", ({ claim, volume }) => (volume("disk", "b"), claim("data", boundTo("disk")))],
    ["the node is gone", ({ node }) => node({ name: "a" }, "DELETED")],
  ])("the pod starts over and says: %s", async (why, change) => {
    const cluster = await provisioning();
    change(cluster);
    await cluster.sent();
    expect(cluster.messages.get("p")).toContain(why);
    cluster.volume("other", "b");
    cluster.claim("data", boundTo("other"));
    await until(async () => expect(await cluster.sent()).toEqual(["p>b"]));
  });

  test("the pod's room is freed when time runs out", async () => {
    const { pod, sent, messages } = await provisioning({
      args: { VolumeBinding: { bindTimeoutSeconds: 0.05 } },
    });
    pod({ name: "large", requests: { cpu: 3 }, nodeSelector: { host: "a" } });
    await until(async () => expect(await sent()).toEqual(["large>a"]));
    expect(messages.get("p")).toContain("not bound after 0.05 s");
  });
});
