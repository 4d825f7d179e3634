import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ConfigMaps, Events, isPodReady, Pods, Secrets, ServiceAccounts, Services } from "@reddwarf/core";
import { describeWith, until } from "@reddwarf/testing";
import { stopAllPods } from "../../src";
import { IDLE, mainOf, quiet, RUNC, shell, TestNode } from "../test-node";

const ACCESS = "/var/run/secrets/kubernetes.io/serviceaccount";
const named = (name) => ({ namespace: "default", name });
const waitingOf = (pod) => mainOf(pod)?.state.waiting;
const printing = (path) => `trap 'exit 0' TERM; while :; do cat ${path}; echo; sleep 0.1; done`;

/** A pod with one container that mounts each volume at /<name>, or as `mounts` says. */
function withVolumes(script, volumes, mounts?, more = {}) {
  const volumeMounts = mounts ?? Object.keys(volumes).map((name) => ({ name, mountPath: `/${name}` }));
  return {
    volumes: Object.entries(volumes).map(([name, source]) => ({ name, ...source })),
    containers: [shell(script, { volumeMounts })],
    ...more,
  };
}

class ConfiguredNode extends TestNode {
  static async on(runtime) {
    const node = Object.setPrototypeOf(
      await TestNode.start(["--runtime", runtime]),
      ConfiguredNode.prototype,
    );
    node.volumes = join(node.dataDir, "agent", `${runtime}-volumes`);
    if (runtime === "simulated") return node;
    // What the controller would make.
    await node.client.create(ServiceAccounts, { metadata: named("default") });
    await node.configMap("kube-root-ca.crt", { "ca.crt": "the CA" });
    return node;
  }

  configMap(name, data, more = {}) {
    return this.client.create(ConfigMaps, { metadata: named(name), data, ...more });
  }

  secret(name, stringData) {
    return this.client.create(Secrets, { metadata: named(name), stringData });
  }

  async output(name, spec, metadata = {}) {
    await this.complete(name, spec, metadata);
    return (await this.logs(name)).trimEnd().split("\n");
  }

  async warnings(name) {
    await this.event(name, /Started/);
    const { items } = await this.client.list(Events, { fieldSelector: `involvedObject.name=${name}` });
    return items.filter(({ type }) => type === "Warning");
  }

  hostDirectory(name) {
    mkdirSync(join(this.cluster.directory, name));
    return join(this.cluster.directory, name);
  }

  /** The pods' directories and the mounts that volumes have on the host. */
  remains() {
    const mounts = existsSync("/proc/self/mounts")
      ? readFileSync("/proc/self/mounts", "utf8").split("\n")
      : [];
    return [
      ...readdirSync(this.volumes).filter((name) => name !== "disk"),
      ...readdirSync(join(this.volumes, "disk")),
      ...mounts.filter((line) => line.includes(this.volumes)),
    ];
  }

  async deleteAll() {
    for (const { metadata } of (await this.client.list(Pods)).items) {
      await this.delete(metadata.name, { gracePeriodSeconds: 0 });
    }
    await until(() => expect(this.remains()).toEqual([]));
  }
}

describeWith(RUNC, "under runc", () => {
  let node;
  beforeAll(async () => (node = await ConfiguredNode.on("runc")));
  afterAll(() => node.stop());

  test("variables come from ConfigMaps, Secrets, Services and the pod, and reach its arguments", async () => {
    await Promise.all([node.configMap("vars", { A: "a" }), node.secret("vars", { B: "b $(A)" })]);
    const service = await node.client.create(Services, {
      metadata: named("db"),
      spec: { ports: [{ port: 5432 }] },
    });
    const container = shell("", {
      command: ["sh", "-c", "echo $0; env", "$(BOTH)"],
      envFrom: [{ prefix: "MAP_", configMapRef: { name: "vars" } }],
      env: [
        { name: "B", valueFrom: { secretKeyRef: { name: "vars", key: "B" } } },
        { name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
        { name: "BOTH", value: "$(MAP_A)+$(NODE)" },
      ],
    });
    expect(await node.output("vars", { containers: [container] })).toEqual(
      expect.arrayContaining([
        "a+node",
        "B=b $(A)",
        "KUBERNETES_SERVICE_PORT=443",
        `DB_SERVICE_HOST=${service.spec.clusterIP}`,
      ]),
    );
  });

  test("a pod's token works, and ends with the pod", async () => {
    const script = `cd ${ACCESS}; for f in namespace ca.crt token; do cat $f; echo; done; stat -f -c %T .`;
    const [namespace, ca, token, fileSystem] = await node.output("access", {
      automountServiceAccountToken: true,
      containers: [shell(script)],
    });
    expect([namespace, ca, fileSystem]).toEqual(["default", "the CA", "tmpfs"]);
    expect(await node.warnings("access")).toEqual([]);
    const review = async () => {
      const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token } };
      return (
        await node.client.transport.request("POST", "/apis/authentication.k8s.io/v1/tokenreviews", body)
      ).status;
    };
    expect((await review()).user.username).toBe("system:serviceaccount:default:default");
    await node.delete("access");
    await until(async () => !(await review()).authenticated);
  });

  test("modes, fsGroup, read-only mounts and sizes hold", async () => {
    await node.secret("modes", { a: "1", b: "2" });
    const items = [{ key: "a", path: "in/a", mode: 0o400 }];
    const script = `stat -L -c '%a %u:%g' /secret/in/a /token/t /disk; cat /secret/in/a; echo; ls /secret
      touch /disk/new; stat -c %g /disk/new
      for d in secret ro; do touch /$d/x 2>&1 | grep -o Read-only; done
      head -c 2000000 /dev/zero 2>&1 >/memory/big | grep -o 'No space'`;
    const volumes = {
      secret: { secret: { secretName: "modes", items } },
      token: { projected: { sources: [{ serviceAccountToken: { path: "t", audience: "other" } }] } },
      disk: { emptyDir: {} },
      memory: { emptyDir: { medium: "Memory", sizeLimit: "1Mi" } },
    };
    const spec = withVolumes(script, volumes, undefined, { securityContext: { runAsUser: 7, fsGroup: 9 } });
    spec.containers[0].volumeMounts.push({ name: "disk", mountPath: "/ro", readOnly: true });
    expect(await node.output("modes", spec)).toEqual([
      ...["440 0:9", "640 7:9", "2777 0:9", "1", "in", "9"],
      ...["Read-only", "Read-only", "No space"],
    ]);
  });

  test("files follow their sources, except through a subPath, also in nested mounts", async () => {
    await node.configMap("live", { key: "one" });
    const items = [{ path: "labels", fieldRef: { fieldPath: "metadata.labels" } }];
    const volumes = { map: { configMap: { name: "live" } }, pod: { downwardAPI: { items } } };
    const mounts = [
      { name: "map", mountPath: "/map" },
      { name: "map", mountPath: "/map/fixed", subPath: "key" },
      { name: "pod", mountPath: "/map/deep/pod" },
    ];
    await node.run(
      "live",
      withVolumes(printing("/map/key /map/fixed /map/deep/pod/labels"), volumes, mounts),
    );
    await node.printed("live", "oneone\n");
    await node.client.patch(ConfigMaps, named("live"), { data: { key: "two" } });
    await node.client.patch(Pods, named("live"), { metadata: { labels: { a: "b" } } });
    await node.printed("live", 'twoonea="b"\n');
  });

  test("a pod waits for what is missing, says so, and starts when it comes", async () => {
    const spec = withVolumes(`cat /late/key; echo $LATE; ${IDLE}`, {
      late: { secret: { secretName: "late" } },
    });
    spec.containers[0].env = [{ name: "LATE", valueFrom: { configMapKeyRef: { name: "late", key: "key" } } }];
    await node.create("late", spec);
    await node.event(
      "late",
      /FailedMount: MountVolume.SetUp failed for volume "late" : secret "late" not found/,
    );
    await node.until("late", (pod) => waitingOf(pod)?.reason === "ContainerCreating");
    await node.secret("late", { key: "file " });
    const pod = await node.until("late", (pod) => waitingOf(pod).reason === "CreateContainerConfigError");
    expect(waitingOf(pod).message).toBe('configmap "late" not found');
    await node.configMap("late", {});
    await node.event("late", /Failed: Error: couldn't find key key in ConfigMap default\/late/);
    await node.client.patch(ConfigMaps, named("late"), { data: { key: "variable" } });
    await node.printed("late", "file variable");
  });

  test.each([
    ["nfs", { nfs: { server: "localhost", path: "/" } }, /can't mount a volume of the type nfs/],
    ["huge", { emptyDir: { medium: "HugePages" } }, /has no medium HugePages/],
    ["host", { hostPath: { path: "/usr", type: "File" } }, /type check failed: \/usr is not a file/],
  ])("the volume %s makes its pod wait", async (name, source, message) => {
    await node.create(name, withVolumes("true", { [name]: source }));
    await node.event(name, message);
    expect((await node.find(name)).status.phase).toBe("Pending");
  });

  test("a subPath is made in a hostPath, whose data outlives the pod", async () => {
    const path = join(node.hostDirectory("kept"), "new");
    const volumes = { host: { hostPath: { path, type: "DirectoryOrCreate" } } };
    const spec = withVolumes("echo kept >/out/file", volumes, [
      { name: "host", mountPath: "/out", subPathExpr: "by/$(POD)" },
    ]);
    spec.containers[0].env = [{ name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }];
    await node.complete("kept", spec);
    await node.deleteAll();
    expect(readFileSync(join(path, "by/kept/file"), "utf8")).toBe("kept\n");
  });

  test("a subPath through a link that an init container has made is refused", async () => {
    const outside = node.hostDirectory("outside");
    const spec = withVolumes("true", { work: { emptyDir: {} } }, [
      { name: "work", mountPath: "/out", subPath: "link/new" },
    ]);
    const volumeMounts = [{ name: "work", mountPath: "/work" }];
    await node.create("link", {
      ...spec,
      initContainers: [shell(`ln -s ${outside} /work/link`, { name: "init", volumeMounts })],
    });
    const pod = await node.until("link", (pod) => waitingOf(pod)?.reason === "CreateContainerConfigError");
    expect(waitingOf(pod).message).toMatch(/subPath for volumeMount "work": "link\/new" reaches outside/);
    expect(readdirSync(outside)).toEqual([]);
  });

  test("a container that restarts gets its subPath anew, and keeps its emptyDir", async () => {
    const script = `[ -e /part/seen ] && echo again && { ${IDLE}; }; touch /part/seen`;
    const volumes = { work: { emptyDir: { medium: "Memory" } } };
    await node.create(
      "again",
      withVolumes(script, volumes, [{ name: "work", mountPath: "/part", subPath: "a/b" }]),
    );
    await node.printed("again", "again");
    expect(node.remains().filter((line) => line.includes(".sub-paths"))).toHaveLength(1);
  });

  test("nothing is left or lost when the agent is killed while pods come and go", async () => {
    const path = node.hostDirectory("churn");
    mkdirSync(join(path, "part"));
    writeFileSync(join(path, "part/file"), "");
    const volumes = { host: { hostPath: { path } }, memory: { emptyDir: { medium: "Memory" } } };
    const mounts = Object.keys(volumes).map((name) => ({ name, mountPath: `/${name}`, subPath: "part" }));
    const script = `test -e /host/file -a -w /memory -a -s ${ACCESS}/token && echo whole; ${IDLE}`;
    const spec = withVolumes(script, volumes, mounts, { automountServiceAccountToken: true });
    for (const [round, killAfterMs] of [0, 15, 30, 60, 120].entries()) {
      await node.create(`churn-${round}`, spec);
      if (round >= 2) await node.delete(`churn-${round - 2}`, { gracePeriodSeconds: 0 });
      await sleep(killAfterMs);
      await node.agent.stop("SIGKILL");
      await node.startAgent();
    }
    await Promise.all([3, 4].map((round) => node.printed(`churn-${round}`, "whole")));
    await node.deleteAll();
    expect(readdirSync(join(path, "part"))).toEqual(["file"]);
  });

  test("a restarted agent adopts volumes whose sources are gone, catches up, and removes an orphan's", async () => {
    await Promise.all([node.configMap("adopted", { key: "one" }), node.secret("adopted", { key: "secret" })]);
    const host = node.hostDirectory("adopted");
    const volumes = {
      map: { configMap: { name: "adopted" } },
      secret: { secret: { secretName: "adopted" } },
      memory: { emptyDir: { medium: "Memory" } },
      host: { hostPath: { path: host, type: "Directory" } },
    };
    const script = `printf mine >/memory/key; ${printing("/map/key /secret/key /memory/key")}`;
    const orphanData = node.hostDirectory("orphan");
    const mounts = [{ name: "host", mountPath: "/out", subPath: "part" }];
    const [before, orphan] = await Promise.all([
      node.run("adopted", withVolumes(script, volumes, undefined, { automountServiceAccountToken: true })),
      node.run("orphan", withVolumes(IDLE, { host: { hostPath: { path: orphanData } } }, mounts)),
    ]);
    await node.agent.stop("SIGKILL");
    writeFileSync(join(orphanData, "part/file"), "");
    rmSync(host, { recursive: true });
    await node.client.delete(Secrets, named("adopted"));
    await node.client.patch(ConfigMaps, named("adopted"), { data: { key: "two" } });
    await node.delete("orphan", { gracePeriodSeconds: 0 });
    await node.startAgent();

    await node.printed("adopted", "twosecretmine\n");
    await node.event("adopted", /secret "adopted" not found/);
    expect((await node.find("adopted")).status).toEqual(before.status);
    await until(() => !node.remains().join().includes(orphan.metadata.uid));

    await node.agent.stop("SIGKILL");
    await stopAllPods(node.dataDir, quiet);
    expect(node.remains()).toEqual([]);
    expect(readdirSync(join(orphanData, "part"))).toEqual(["file"]);
  });
});

describe("under process", () => {
  let node;
  beforeAll(async () => (node = await ConfiguredNode.on("process")));
  afterAll(() => node.stop());

  test("a pod with only its token runs without a warning", async () => {
    const containers = [shell(`cat "$REDDWARF_MOUNTS${ACCESS}/namespace"`)];
    expect(await node.output("plain", { automountServiceAccountToken: true, containers })).toEqual([
      "default",
    ]);
    expect(await node.warnings("plain")).toEqual([]);
  });

  test("volumes are links below a variable, with a warning, and none is written into another", async () => {
    await node.secret("live", { key: "one" });
    const path = node.hostDirectory("host");
    const volumes = { secret: { secret: { secretName: "live" } }, host: { hostPath: { path } } };
    const spec = withVolumes(printing('"$REDDWARF_MOUNTS/secret/key"'), volumes);
    spec.containers[0].volumeMounts.push({ name: "secret", mountPath: "/host/inner" });
    await node.run("links", spec);
    await node.event("links", /NotEnforced: .* volumeMounts .*REDDWARF_MOUNTS/);
    await node.client.patch(Secrets, named("live"), { stringData: { key: "two" } });
    await node.printed("links", "two");
    expect(readdirSync(path)).toEqual([]);
    await node.deleteAll();
  });

  test("a subPath that leads outside is refused", async () => {
    const path = node.hostDirectory("linked");
    symlinkSync("..", join(path, "up"));
    await node.create(
      "up",
      withVolumes("true", { host: { hostPath: { path } } }, [
        { name: "host", mountPath: "/a", subPath: "up/new" },
      ]),
    );
    await node.event("up", /reaches outside the volume/);
    expect(existsSync(join(path, "../new"))).toBe(false);
  });
});

describe("under simulated", () => {
  let node;
  beforeAll(async () => (node = await ConfiguredNode.on("simulated")));
  afterAll(() => node.stop());

  test("a pod waits for its Secret, but needs no token and nothing of the host", async () => {
    const path = join(node.cluster.directory, "never");
    const volumes = {
      secret: { secret: { secretName: "late" } },
      host: { hostPath: { path, type: "DirectoryOrCreate" } },
    };
    await node.create("pod", withVolumes("true", volumes, undefined, { automountServiceAccountToken: true }));
    await node.event("pod", /secret "late" not found/);
    await node.secret("late", {});
    await node.until("pod", isPodReady);
    expect([path, node.volumes].filter(existsSync)).toEqual([]);
  });
});
