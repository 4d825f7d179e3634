import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { Nodes, PersistentVolumeClaims, PersistentVolumes } from "@reddwarf/core";
import { describeWith, run, TestCluster, until } from "@reddwarf/testing";
import { stopAllPods } from "../../src";
import { IDLE, quiet, RUNC, shell, TestNode } from "../test-node";
import { claimsOn, named, using } from "./claims";

let cluster;
let node;
let claims;
const pathOf = (volume, ...names) => join(volume.spec.local.path, ...names);
const read = (...path) => readFileSync(join(...path), "utf8");

function directoryWithFile(name) {
  const path = join(cluster.directory, name);
  mkdirSync(path);
  writeFileSync(join(path, "file"), "kept");
  return path;
}

function useNode(runtime) {
  beforeAll(async () => {
    const dataDir = join(cluster.directory, runtime);
    node = Object.assign(new TestNode(), {
      name: runtime,
      flags: ["--runtime", runtime],
      cluster,
      client: cluster.client,
      dataDir,
    });
    await node.startAgent();
    claims = claimsOn(node);
  });
  afterAll(async () => {
    await node.agent.stop("SIGKILL");
    await stopAllPods(node.dataDir, quiet);
  });
}

beforeAll(async () => {
  cluster = await TestCluster.start();
  await cluster.startDaemon("controller", ["--node-monitor-grace-period", "1h"]);
});
afterAll(() => cluster.stop());

describe("under process", () => {
  useNode("process");

  test("data outlives its pod, the agent and `down`, and goes with its claim", async () => {
    const volume = await claims.provision("notes");
    await node.event("notes", /NotEnforced: .*8Mi is not enforced/);
    await node.run("writer", using("notes", `echo first >file; ${IDLE}`));
    await until(() => existsSync(pathOf(volume, "file")));
    await node.agent.stop("SIGKILL");
    await stopAllPods(node.dataDir, quiet);
    await node.delete("writer", { gracePeriodSeconds: 0 });
    await node.startAgent();
    await node.complete("reader", using("notes", "cat file"));
    expect(await node.logs("reader")).toBe("first\n");

    await claims.grow("notes", "1Gi");
    await claims.bound("notes", "1Gi");
    const outside = directoryWithFile("linked");
    symlinkSync(outside, pathOf(volume, "link"));
    await claims.drop("notes");
    await node.delete("reader");
    await claims.becomes(volume, undefined);
    expect(readdirSync(dirname(pathOf(volume)))).toEqual([]);
    expect(read(outside, "file")).toBe("kept");
  });

  test("the policy counts as it is when the agent acts, and whichever object is deleted first", async () => {
    const [retained, dropped, early] = await Promise.all(
      ["retained", "dropped", "early"].map((name) => claims.provision(name)),
    );
    for (const volume of [retained, dropped, early]) writeFileSync(pathOf(volume, "file"), "kept");
    await node.agent.stop("SIGKILL");
    await node.client.delete(PersistentVolumes, early.metadata);
    for (const name of ["retained", "dropped", "early"]) await claims.drop(name);
    for (const volume of [retained, dropped, early]) await claims.becomes(volume, "Released");
    for (const volume of [retained, dropped])
      await claims.change(volume, { persistentVolumeReclaimPolicy: "Retain" });
    await node.client.delete(PersistentVolumes, dropped.metadata);
    await node.startAgent();
    for (const volume of [dropped, early]) await claims.becomes(volume, undefined);
    expect([retained, dropped, early].map((volume) => existsSync(pathOf(volume, "file")))).toEqual([
      true,
      true,
      false,
    ]);

    await claims.change(retained, { claimRef: null });
    await claims.provision("heir", { volumeName: retained.metadata.name });
    await node.complete("heir", using("heir", "cat file"));
    expect(await node.logs("heir")).toBe("kept");
  });

  test("a directory that no agent provisioned is mounted, and stays in spite of Delete", async () => {
    const { spec, metadata } = await claims.provision("model");
    const persistentVolumeReclaimPolicy = "Delete";
    const path = directoryWithFile("by-hand");
    const plain = await claims.byHand("plain", { hostPath: { path }, persistentVolumeReclaimPolicy });
    const copy = { local: { path }, nodeAffinity: spec.nodeAffinity, persistentVolumeReclaimPolicy };
    await claims.byHand("copied", copy, { annotations: metadata.annotations });
    await node.complete("plain-user", using("plain", "cat file"));
    expect(await node.logs("plain-user")).toBe("kept");
    await node.delete("plain-user");

    for (const name of ["plain", "copied"]) await claims.drop(name);
    for (const name of ["plain", "copied"]) await node.event(name, /VolumeFailedDelete: .*the data stays/);
    await claims.becomes(plain, "Failed");
    expect(read(path, "file")).toBe("kept");
  });

  const affinity = (name) => ({
    required: {
      nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] }],
    },
  });
  test.each([
    ["remote", { nfs: { server: "localhost", path: "/" } }, /of the type nfs/],
    ["far", { local: { path: "/tmp" }, nodeAffinity: affinity("other") }, /on another node/],
    [
      "missing",
      { local: { path: "/no/such/place" }, nodeAffinity: affinity("process") },
      /does not exist on this node/,
    ],
  ])("a pod waits for the volume that is %s, and says why", async (name, spec, why) => {
    await claims.byHand(name, spec);
    await node.create(name, using(name, IDLE));
    await node.event(name, why);
  });

  test("data that is due for deletion stays while any pod on the node has it", async () => {
    const volume = await claims.provision("shared");
    await claims.byHand("alias", { local: volume.spec.local, nodeAffinity: volume.spec.nodeAffinity });
    await node.run("holder", using("alias", IDLE));
    await claims.drop("shared");
    await claims.becomes(volume, "Released");
    // By then the agent has seen the release.
    await claims.provision("after-shared");
    expect(existsSync(pathOf(volume))).toBe(true);
    await node.delete("holder");
    await claims.becomes(volume, undefined);
  });

  test("a volumeName that looks like a path reaches none of the agent's files", async () => {
    const bystander = join(node.dataDir, "agent/bystander.json");
    writeFileSync(bystander, JSON.stringify({ path: "/no/such/place" }));
    await claims.ask("odd", { volumeName: "../bystander" });
    const annotations = { "volume.kubernetes.io/storage-provisioner": "reddwarf.io/local" };
    await node.client.patch(PersistentVolumeClaims, named("odd"), { metadata: { annotations } });
    await claims.provision("after-odd");
    expect(existsSync(bystander)).toBe(true);
  });

  test("a pod that asks for a block device waits", async () => {
    await claims.byHand("raw", { hostPath: { path: "/no/such/device" }, volumeMode: "Block" });
    const containers = [shell(IDLE, { volumeDevices: [{ name: "data", devicePath: "/dev/raw" }] })];
    await node.create("raw", using("raw", IDLE, { containers }));
    await node.event("raw", /FailedMount: .*volumeDevices/);
  });

  test("of two pods, one at a time has a ReadWriteOncePod claim", async () => {
    await claims.provision("solo", { accessModes: ["ReadWriteOncePod"] });
    await node.run("one", using("solo", IDLE));
    await node.create("two", using("solo", `echo mine; ${IDLE}`));
    await node.event("two", /FailedMount: .*ReadWriteOncePod, and the pod one has it/);
    await node.delete("one");
    await node.printed("two", "mine");
  });
});

describe("under simulated", () => {
  useNode("simulated");

  test("a volume is provisioned, used and deleted without a trace on the disk", async () => {
    const volume = await claims.provision("pretend");
    await node.run("pretender", using("pretend", IDLE));
    expect(existsSync(join(node.dataDir, "agent/persistent-volumes"))).toBe(false);
    await node.delete("pretender");
    await claims.drop("pretend");
    await claims.becomes(volume, undefined);
  });
});

describeWith(RUNC, "under runc", () => {
  useNode("runc");

  test("fsGroup, its change policy, subPath and readOnly hold", async () => {
    const volume = await claims.provision("owned");
    const outside = directoryWithFile("not-owned");
    mkdirSync(pathOf(volume, "part"), 0o700);
    writeFileSync(pathOf(volume, "part/file"), "old ", { mode: 0o600 });
    symlinkSync(outside, pathOf(volume, "link"));
    const securityContext = { runAsUser: 1000, fsGroup: 2000, fsGroupChangePolicy: "OnRootMismatch" };
    await node.complete(
      "member",
      using("owned", "echo new >>file; cat file", { securityContext, mount: { subPath: "part" } }),
    );
    expect(await node.logs("member")).toBe("old new\n");
    expect([outside, join(outside, "file")].map((path) => lstatSync(path).gid)).toEqual([0, 0]);

    writeFileSync(pathOf(volume, "late"), "", { mode: 0o600 });
    await node.complete("lazy", using("owned", "stat -c %a late", { securityContext }));
    await node.complete(
      "thorough",
      using("owned", "stat -c %a late", { securityContext: { fsGroup: 2000 } }),
    );
    expect([await node.logs("lazy"), await node.logs("thorough")]).toEqual(["600\n", "660\n"]);

    await node.complete("looker", using("owned", "touch other", { source: { readOnly: true } }));
    expect(await node.logs("looker")).toMatch(/Read-only/);
  });

  test("deletion goes through no mount, even after a pod was deleted by force", async () => {
    const volume = await claims.provision("busy");
    const outside = directoryWithFile("mounted");
    mkdirSync(pathOf(volume, "mounted"));
    await run(["mount", "--bind", outside, pathOf(volume, "mounted")]);
    await node.run("stubborn", using("busy", `echo up; ${IDLE}`));
    await node.printed("stubborn", "up");
    await claims.drop("busy");
    await node.delete("stubborn", { gracePeriodSeconds: 0 });
    await claims.becomes(volume, undefined);
    expect(existsSync(pathOf(volume))).toBe(false);
    expect(read(outside, "file")).toBe("kept");
  });

  test("data stays when the node is removed with the volume mounted", async () => {
    const volume = await claims.provision("left");
    await node.run(
      "last",
      using("left", `echo kept >file; echo up; ${IDLE}`, { mount: { subPath: "part" } }),
    );
    await node.printed("last", "up");
    await node.agent.stop("SIGKILL");
    await node.client.delete(Nodes, node);
    await node.event(volume.metadata.name, /NodeGone/);
    await stopAllPods(node.dataDir, quiet);
    expect(read(pathOf(volume, "part/file"))).toBe("kept\n");
  });
});
