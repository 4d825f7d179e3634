import {
  IngressClasses,
  Ingresses,
  LimitRanges,
  Nodes,
  PersistentVolumeClaims,
  Pods,
  PriorityClasses,
  RuntimeClasses,
  ServiceAccounts,
  StorageClasses,
} from "@reddwarf/core";
import { aClaim, aPod, asking, useCluster } from "./fixture";

const api = useCluster();
const { create, createPod } = api;
const TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";

test("the manifest that made a pod can replace it, and a copy of the stored pod is stored the same", async () => {
  const manifest = { automountServiceAccountToken: false, serviceAccountName: "default" };
  const made = await createPod("made", manifest);
  const { name, namespace } = made.metadata;
  const replaced = await api.cluster.client.update(Pods, {
    ...aPod(manifest),
    metadata: { name, namespace },
  });
  expect(replaced.spec).toEqual(made.spec);

  const { spec } = await createPod("original");
  expect((await create(Pods, "copy", { spec })).spec).toEqual(spec);
});

test.each([
  {},
  { spec: { containers: null, tolerations: [null] } },
  { spec: { containers: [null, { volumeMounts: [{}] }], volumes: [{}, null] } },
])("the malformed pod %j passes the plugins, and is refused by validation", async (pod) => {
  await create(LimitRanges, "range", { spec: { limits: [{ type: "Container", max: { cpu: "1" } }] } });
  expect((await api.post(Pods, "pod", pod)).code).toBe(422);
});

describe("ServiceAccount", () => {
  test("a pod gets the default account and its token, even before that account exists", async () => {
    const own = { name: "init", image: "app:1", volumeMounts: [{ name: "own", mountPath: TOKEN_PATH }] };
    const { spec } = await createPod("pod", {
      initContainers: [own],
      volumes: [{ name: "own", emptyDir: {} }],
    });
    const { name, projected } = spec.volumes[1];
    expect(spec).toMatchObject({ serviceAccountName: "default", serviceAccount: "default" });
    expect(name).toMatch(/^kube-api-access-\w{5}$/);
    expect(projected.sources.flatMap(Object.keys)).toEqual([
      "serviceAccountToken",
      "configMap",
      "downwardAPI",
    ]);
    expect(spec.containers[0].volumeMounts).toEqual([{ name, mountPath: TOKEN_PATH, readOnly: true }]);
    expect(spec.initContainers[0].volumeMounts).toEqual(own.volumeMounts);
  });

  test.each([
    { account: false, pod: undefined, mounted: false },
    { account: false, pod: true, mounted: true },
    { account: true, pod: false, mounted: false },
  ])("automount $account on the account and $pod on the pod", async ({ account, pod, mounted }) => {
    await create(ServiceAccounts, "default", { automountServiceAccountToken: account });
    const { spec } = await createPod("pod", { automountServiceAccountToken: pod });
    expect("volumes" in spec).toBe(mounted);
  });

  test("a named account must exist, and lends its pull secrets to a pod that has none", async () => {
    const app = { serviceAccountName: "app" };
    await expect(createPod("early", app)).rejects.toThrow(/^403 .*serviceaccount "app" not found/);
    await create(ServiceAccounts, "app", { imagePullSecrets: [{ name: "lent" }] });
    expect((await createPod("a", app)).spec.imagePullSecrets).toEqual([{ name: "lent" }]);
    const imagePullSecrets = [{ name: "own" }];
    expect((await createPod("b", { ...app, imagePullSecrets })).spec.imagePullSecrets).toEqual(
      imagePullSecrets,
    );
  });

  test.each([
    (name) => ({ volumes: [{ name: "v", secret: { secretName: name } }] }),
    (name) => ({ volumes: [{ name: "v", projected: { sources: [{ secret: { name } }] } }] }),
    (name) => ({ container: { envFrom: [{ secretRef: { name } }] } }),
    (name) => ({ container: { env: [{ name: "E", valueFrom: { secretKeyRef: { name, key: "k" } } }] } }),
    (name) => ({ imagePullSecrets: [{ name }] }),
  ])("an account can hold its pods to its own Secrets (%#)", async (using) => {
    const metadata = { annotations: { "kubernetes.io/enforce-mountable-secrets": "true" } };
    const listed = [{ name: "listed" }];
    await create(ServiceAccounts, "default", { metadata, secrets: listed, imagePullSecrets: listed });
    await createPod("good", using("listed"));
    await expect(createPod("bad", using("other"))).rejects.toThrow(/^403 .*"other" is not listed/);
  });

  test("a mirror pod gets no account, and may name none", async () => {
    const mirror = { metadata: { annotations: { "kubernetes.io/config.mirror": "1" } }, nodeName: "node" };
    expect((await createPod("a", mirror)).spec).not.toHaveProperty("serviceAccountName");
    await expect(createPod("b", { ...mirror, serviceAccountName: "default" })).rejects.toThrow(
      /^403 .*mirror/,
    );
  });
});

describe("Priority", () => {
  test("comes from the pod's class, else from the one default class, else is 0", async () => {
    expect((await createPod("none")).spec).toMatchObject({
      priority: 0,
      preemptionPolicy: "PreemptLowerPriority",
    });
    const critical = await createPod("critical", { priorityClassName: "system-node-critical" });
    expect(critical.spec.priority).toBe(2_000_001_000);

    await create(PriorityClasses, "usual", { value: 7, globalDefault: true, preemptionPolicy: "Never" });
    await expect(create(PriorityClasses, "rival", { value: 1, globalDefault: true })).rejects.toThrow(
      /^403 /,
    );
    expect((await api.patch(PriorityClasses, "usual", { description: "edited" })).code).toBe(200);
    const { spec } = await createPod("usual");
    await api.delete(PriorityClasses, "usual");
    expect(spec).toMatchObject({ priorityClassName: "usual", priority: 7, preemptionPolicy: "Never" });
  });

  test.each([{ priorityClassName: "missing" }, { priority: 5 }, { preemptionPolicy: "Never" }])(
    "%j is refused",
    (spec) => expect(createPod("pod", spec)).rejects.toThrow(/^403 .*priority/i),
  );
});

test.each([
  [undefined, ["not-ready", "unreachable"]],
  [[{ key: "node.kubernetes.io/not-ready", operator: "Exists" }], ["unreachable"]],
  [[{ operator: "Exists", effect: "NoSchedule" }], ["not-ready", "unreachable"]],
  [[{ operator: "Exists" }], []],
])("a pod with the tolerations %j gets five minutes of %j", async (tolerations, added) => {
  const { spec } = await createPod("pod", { tolerations });
  const fiveMinutes = { operator: "Exists", effect: "NoExecute", tolerationSeconds: 300 };
  const defaults = added.map((name) => ({ key: `node.kubernetes.io/${name}`, ...fiveMinutes }));
  expect(spec.tolerations).toEqual([...(tolerations ?? []), ...defaults]);
});

test("a RuntimeClass adds its overhead and its scheduling, and refuses a pod that disagrees", async () => {
  const toleration = { key: "vm", operator: "Exists" };
  const scheduling = { nodeSelector: { vm: "yes" }, tolerations: [toleration] };
  const vm = { runtimeClassName: "vm" };
  await expect(createPod("early", vm)).rejects.toThrow(/^403 .*RuntimeClass "vm" not found/);
  await create(RuntimeClasses, "vm", {
    handler: "vm",
    overhead: { podFixed: { memory: "1Mi" } },
    scheduling,
  });

  const { spec, metadata } = await createPod("pod", { ...vm, nodeSelector: { zone: "a" } });
  expect(metadata.annotations).toEqual({ "reddwarf.io/zone-brand": "vm", "reddwarf.io/runtime-class": "vm" });
  const replaced = await api.cluster.client.update(Pods, {
    metadata: { ...metadata, annotations: {} },
    spec,
  });
  expect(replaced.metadata.annotations).toEqual(metadata.annotations);
  const asLx = { metadata: { annotations: { "reddwarf.io/zone-brand": "lx" } }, spec };
  await expect(create(Pods, "lx", asLx)).rejects.toThrow(/^403 .*brand lx, but its RuntimeClass for vm/);
  expect(spec).toMatchObject({ overhead: { memory: "1Mi" }, nodeSelector: { zone: "a", vm: "yes" } });
  expect(spec.tolerations).toContainEqual(toleration);
  expect((await create(Pods, "copy", { spec: { ...spec, overhead: { memory: "1048576" } } })).spec).toEqual(
    spec,
  );
  for (const wrong of [
    { ...vm, nodeSelector: { vm: "no" } },
    { ...vm, overhead: { memory: "1" } },
    { overhead: { cpu: "1" } },
  ]) {
    await expect(createPod("wrong", wrong)).rejects.toThrow(/^403 .*RuntimeClass/);
  }
});

test("a claim that names no StorageClass gets the default, and one that asks for none keeps that", async () => {
  const classOf = async (name, spec) =>
    (await create(PersistentVolumeClaims, name, aClaim("1Gi", spec))).spec.storageClassName;
  expect(await classOf("seeded")).toBe("local");
  await api.cluster.client.delete(StorageClasses, { name: "local" });
  await create(StorageClasses, "plain", { provisioner: "example.com/disk" });
  expect(await classOf("early")).toBeUndefined();
  const metadata = { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } };
  await create(StorageClasses, "usual", { metadata, provisioner: "example.com/disk" });
  expect(await classOf("silent")).toBe("usual");
  expect(await classOf("named", { storageClassName: "plain" })).toBe("plain");
  expect(await classOf("none", { storageClassName: "" })).toBe("");
});

test("an Ingress that names no class gets the default", async () => {
  const spec = { defaultBackend: { service: { name: "web", port: { number: 80 } } } };
  const classOf = async (name, metadata) =>
    (await create(Ingresses, name, { metadata, spec })).spec.ingressClassName;
  const metadata = { annotations: { "ingressclass.kubernetes.io/is-default-class": "true" } };
  await create(IngressClasses, "usual", { metadata, spec: { controller: "example.com/proxy" } });
  expect(await classOf("silent")).toBe("usual");
  expect(
    await classOf("annotated", { annotations: { "kubernetes.io/ingress.class": "other" } }),
  ).toBeUndefined();
});

test("a new node is tainted unless it arrives Ready", async () => {
  const taintsOf = async (name, status) => (await create(Nodes, name, { status })).spec.taints;
  expect(await taintsOf("bare")).toEqual([{ key: "node.kubernetes.io/not-ready", effect: "NoSchedule" }]);
  expect(await taintsOf("ready", { conditions: [{ type: "Ready", status: "True" }] })).toBeUndefined();
});

describe("LimitRanger", () => {
  const limit = (item) => create(LimitRanges, "range", { spec: { limits: [item] } });

  test("fills in what containers leave out, and says so", async () => {
    await limit({
      type: "Container",
      default: { cpu: "2", memory: "1Gi" },
      defaultRequest: { memory: "64Mi" },
    });
    const pod = await createPod("pod", {
      ...asking({ cpu: "1" }),
      initContainers: [{ name: "init", image: "app:1" }],
    });
    expect(pod.spec.containers[0].resources).toEqual({
      requests: { cpu: "1", memory: "64Mi" },
      limits: { cpu: "2", memory: "1Gi" },
    });
    expect(pod.status.qosClass).toBe("Burstable");
    expect(pod.metadata.annotations["kubernetes.io/limit-ranger"]).toBe(
      "LimitRanger plugin set: memory request for container main; cpu, memory limit for container main; " +
        "cpu, memory request for init container init; cpu, memory limit for init container init",
    );
  });

  const sidecar = {
    name: "side",
    image: "app:1",
    restartPolicy: "Always",
    resources: { limits: { cpu: "1" } },
  };
  const two = (cpu) => ({ ...asking(undefined, { cpu }), initContainers: [sidecar] });

  // prettier-ignore
  test.each([
    [{ type: "Container", min: { cpu: "100m" } }, asking({ cpu: "100m" }), asking({ cpu: "99m" }), "minimum cpu usage per Container is 100m, but request is 99m"],
    [{ type: "Container", max: { cpu: "2" } }, asking({}, { cpu: "2" }), asking({}, { cpu: "2001m" }), "maximum cpu usage per Container is 2, but limit is 2001m"],
    [{ type: "Container", maxLimitRequestRatio: { cpu: "2" } }, asking({ cpu: "1" }, { cpu: "2" }), asking({ cpu: "1" }, { cpu: "3" }), "the ratio is 3.000"],
    [{ type: "Container", maxLimitRequestRatio: { cpu: "2" } }, asking({}, { cpu: "2" }), {}, "needs a request and a limit"],
    [{ type: "Pod", max: { cpu: "3" } }, two("2"), two("2500m"), "maximum cpu usage per Pod is 3, but limit is 3500m"],
    [{ type: "Pod", min: { cpu: "1" } }, asking({ cpu: "1" }), {}, "no request is given"],
  ])("holds pods to %j", async (item, good, bad, why) => {
    await limit(item);
    await createPod("good", good);
    await expect(createPod("bad", bad)).rejects.toThrow(new RegExp(`^403 .*${why}`));
  });

  test("holds claims to their bounds, and leaves older pods alone", async () => {
    await createPod("older");
    const limits = [
      { type: "PersistentVolumeClaim", min: { storage: "1Gi" }, max: { storage: "2Gi" } },
      { type: "Pod", min: { cpu: "1" } },
    ];
    await create(LimitRanges, "range", { spec: { limits } });
    await create(PersistentVolumeClaims, "good", aClaim("2Gi"));
    await expect(create(PersistentVolumeClaims, "small", aClaim("1G"))).rejects.toThrow(
      /^403 .*minimum storage/,
    );
    await expect(create(PersistentVolumeClaims, "large", aClaim("3Gi"))).rejects.toThrow(
      /^403 .*maximum storage/,
    );
    expect((await api.patch(Pods, "older", { metadata: { labels: { a: "b" } } })).code).toBe(200);
  });
});
