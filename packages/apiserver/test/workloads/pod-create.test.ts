import { podKind } from "../../src/kinds/pod/pod";
import { aPod, causesOf, create } from "./fixture";

const createPod = (fields, warnings) => create(podKind, aPod(fields), warnings);
const DIGEST = `@sha256:${"a".repeat(64)}`;
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/main";

describe("defaults", () => {
  test("of the smallest pod", async () => {
    const { spec, status } = await createPod();
    expect(spec).toEqual({
      containers: [
        {
          name: "main",
          image: "app:1",
          resources: {},
          imagePullPolicy: "IfNotPresent",
          terminationMessagePath: "/dev/termination-log",
          terminationMessagePolicy: "File",
        },
      ],
      restartPolicy: "Always",
      terminationGracePeriodSeconds: 30,
      dnsPolicy: "ClusterFirst",
      securityContext: {},
      schedulerName: "default-scheduler",
      enableServiceLinks: true,
    });
    expect(status).toEqual({ phase: "Pending", qosClass: "BestEffort" });
  });

  test.each([
    ["app", "Always"],
    ["app:latest", "Always"],
    ["host:5000/app", "Always"],
    [`app:latest${DIGEST}`, "Always"],
    ["host:5000/app:1", "IfNotPresent"],
    [`app${DIGEST}`, "IfNotPresent"],
    ["not/Valid", "IfNotPresent"],
  ])("the image %s is pulled %s", async (image, policy) => {
    expect((await createPod({ container: { image } })).spec.containers[0].imagePullPolicy).toBe(policy);
  });

  test.each([
    [
      "a limit is the request too",
      { container: { resources: { limits: { cpu: 1 } } } },
      { containers: [{ resources: { requests: { cpu: "1" } } }] },
    ],
    [
      "amounts round up to thousandths",
      { container: { resources: { requests: { cpu: "1500u" } } } },
      { containers: [{ resources: { requests: { cpu: "2m" } } }] },
    ],
    [
      "a pod requests what its containers do",
      {
        resources: { limits: { cpu: 4, memory: "1Gi" } },
        container: { resources: { requests: { cpu: 1 } } },
      },
      { resources: { requests: { cpu: "1", memory: "1Gi" } } },
    ],
    [
      "ports on the host's network",
      { hostNetwork: true, container: { ports: [{ containerPort: 80 }] } },
      { containers: [{ ports: [{ hostPort: 80, protocol: "TCP" }] }] },
    ],
    [
      "probes",
      { container: { livenessProbe: { httpGet: { port: 80 } } } },
      {
        containers: [
          {
            livenessProbe: { httpGet: { path: "/", scheme: "HTTP" }, periodSeconds: 10, failureThreshold: 3 },
          },
        ],
      },
    ],
    [
      "volumes",
      { volumes: [{ name: "a" }, { name: "b", secret: { secretName: "s" } }] },
      { volumes: [{ emptyDir: {} }, { secret: { defaultMode: 0o644 } }] },
    ],
    [
      "the old name of the account",
      { serviceAccount: "a" },
      { serviceAccount: "a", serviceAccountName: "a" },
    ],
    [
      "an AppArmor annotation",
      { metadata: { annotations: { [APP_ARMOR]: "localhost/p" } } },
      {
        containers: [{ securityContext: { appArmorProfile: { type: "Localhost", localhostProfile: "p" } } }],
      },
    ],
    [
      "label keys join the selector",
      {
        metadata: { labels: { app: "a" } },
        affinity: {
          podAffinity: { [REQUIRED]: [{ topologyKey: "z", labelSelector: {}, mismatchLabelKeys: ["app"] }] },
        },
      },
      {
        affinity: {
          podAffinity: {
            [REQUIRED]: [
              { labelSelector: { matchExpressions: [{ key: "app", operator: "NotIn", values: ["a"] }] } },
            ],
          },
        },
      },
    ],
  ])("%s", async (_, fields, spec) => {
    expect((await createPod(fields)).spec).toMatchObject(spec);
  });

  test("drop the fields whose features are switched off", async () => {
    const container = {
      restartPolicy: "Never",
      volumeMounts: [{ name: "v", mountPath: "/v" }],
      lifecycle: { stopSignal: "SIGINT" },
    };
    const pod = await createPod({
      hostnameOverride: "h",
      volumes: [{ name: "v", image: { reference: "i" } }],
      container,
    });
    expect(pod.spec).toEqual((await createPod()).spec);
  });

  test("a gated pod says why it waits", async () => {
    const { status } = await createPod({ schedulingGates: [{ name: "quota" }] });
    expect(status.conditions).toMatchObject([
      { type: "PodScheduled", status: "False", reason: "SchedulingGated" },
    ]);
  });
});

test.each([
  [{ limits: { cpu: "0" } }, "BestEffort"],
  [{ limits: { "ephemeral-storage": "1Gi" } }, "BestEffort"],
  [{ limits: { cpu: 1 } }, "Burstable"],
  [{ limits: { cpu: 2, memory: "1Gi" }, requests: { cpu: 1 } }, "Burstable"],
  [{ limits: { cpu: 1, memory: "1Gi" }, requests: { memory: "1073741824" } }, "Guaranteed"],
])("%j is %s", async (resources, qosClass) => {
  expect((await createPod({ container: { resources } })).status.qosClass).toBe(qosClass);
});

describe("refuses", () => {
  const from = (valueFrom) => ({ env: [{ name: "A", valueFrom }] });
  test.each([
    [{ name: "Main" }, "Invalid name"],
    [{ image: "" }, "Required image"],
    [{ image: " app" }, "Invalid image"],
    [{ imagePullPolicy: "Often" }, "NotSupported imagePullPolicy"],
    [{ ports: [{ containerPort: 70_000 }] }, "Invalid ports[0].containerPort"],
    [
      {
        ports: [
          { containerPort: 1, name: "a" },
          { containerPort: 2, name: "a" },
        ],
      },
      "Duplicate ports[1].name",
    ],
    [
      {
        ports: [
          { containerPort: 1, hostPort: 1 },
          { containerPort: 2, hostPort: 1 },
        ],
      },
      "Duplicate ports[1].hostPort",
    ],
    [{ env: [{ name: "A=B" }] }, "Invalid env[0].name"],
    [from({}), "Invalid env[0].valueFrom"],
    [from({ fieldRef: { fieldPath: "status.phase" } }), "NotSupported env[0].valueFrom.fieldRef.fieldPath"],
    [from({ fieldRef: { fieldPath: "metadata.labels['b c']" } }), "Invalid env[0].valueFrom.fieldRef"],
    [
      from({ resourceFieldRef: { resource: "limits.cpu", divisor: "1Mi" } }),
      "Invalid env[0].valueFrom.resourceFieldRef.divisor",
    ],
    [from({ secretKeyRef: { name: "s", key: "../a" } }), "Invalid env[0].valueFrom.secretKeyRef.key"],
    [{ envFrom: [{}] }, "Invalid envFrom"],
    [{ resources: { requests: { cpu: -1 } } }, "Invalid resources.requests[cpu]"],
    [{ resources: { requests: { gpu: 1 } } }, "Invalid resources.requests[gpu]"],
    [{ resources: { requests: { cpu: 2 }, limits: { cpu: 1 } } }, "Invalid resources.requests"],
    [{ resources: { requests: { "example.com/gpu": 1 } } }, "Required resources.limits"],
    [{ resources: { limits: { "hugepages-2Mi": "4Mi" } } }, "Forbidden resources"],
    [{ resources: { claims: [{ name: "gpu" }] } }, "NotFound resources.claims[0]"],
    [{ volumeMounts: [{ name: "other", mountPath: "/a" }] }, "NotFound volumeMounts[0].name"],
    [{ volumeMounts: [{ name: "v", mountPath: "/a", subPath: "a/../.." }] }, "Invalid volumeMounts.subPath"],
    [
      { volumeMounts: [{ name: "v", mountPath: "/a", mountPropagation: "Bidirectional" }] },
      "Forbidden volumeMounts.mountPropagation",
    ],
    [{ volumeDevices: [{ name: "v", devicePath: "/a" }] }, "Invalid volumeDevices[0].name"],
    [{ livenessProbe: {} }, "Required livenessProbe"],
    [{ livenessProbe: { grpc: { port: 1 }, successThreshold: 2 } }, "Invalid livenessProbe.successThreshold"],
    [
      { readinessProbe: { exec: { command: ["a"] }, tcpSocket: { port: 1 } } },
      "Forbidden readinessProbe.tcpSocket",
    ],
    [{ lifecycle: { preStop: { sleep: { seconds: 31 } } } }, "Invalid lifecycle.preStop.sleep"],
    [{ securityContext: { runAsUser: -1 } }, "Invalid securityContext.runAsUser"],
    [{ securityContext: { privileged: true, allowPrivilegeEscalation: false } }, "Invalid securityContext"],
    [{ securityContext: { procMount: "Unmasked" } }, "Invalid securityContext.procMount"],
    [
      { securityContext: { seccompProfile: { type: "Localhost", localhostProfile: "../a" } } },
      "Invalid securityContext.seccompProfile.localhostProfile",
    ],
  ])("a container with %j", async (container, cause) => {
    const causes = await causesOf(createPod({ container, volumes: [{ name: "v" }] }));
    expect(causes).toEqual([cause.replace(" ", " spec.containers[0].")]);
  });

  const file = { name: "c", items: [{ key: "k", path: "p" }] };
  test.each([
    [{ emptyDir: {}, secret: { secretName: "s" } }, "Forbidden secret"],
    [{ hostPath: { path: "/a/../b" } }, "Invalid hostPath.path"],
    [{ secret: { secretName: "s", defaultMode: 777 } }, "Invalid secret.defaultMode"],
    [{ configMap: { name: "c", items: [{ key: "k", path: "..data" }] } }, "Invalid configMap.items[0].path"],
    [{ downwardAPI: { items: [{ path: "p" }] } }, "Required downwardAPI"],
    [{ projected: { sources: [{ secret: file }, { configMap: file }] } }, "Invalid projected"],
    [{ projected: { sources: [{ serviceAccountToken: { path: "../a" } }] } }, "Invalid projected.path"],
    [{ nfs: { server: "s", path: "relative" } }, "Invalid nfs.path"],
    [{ gcePersistentDisk: {} }, "Required persistentDisk.pdName"],
    [
      { ephemeral: { volumeClaimTemplate: { spec: { accessModes: ["ReadWriteOnce"] } } } },
      "Required ephemeral.volumeClaimTemplate.spec.resources[storage]",
    ],
  ])("a volume with %j", async (source, cause) => {
    const causes = await causesOf(
      createPod({ serviceAccountName: "a", volumes: [{ name: "v", ...source }] }),
    );
    expect(causes).toEqual([cause.replace(" ", " spec.volumes[0].")]);
  });

  const other = { name: "other", image: "i" };
  test.each([
    [{ containers: undefined }, "Required containers"],
    [{ initContainers: [{ ...other, name: "main" }] }, "Duplicate initContainers[0].name"],
    [
      { initContainers: [{ ...other, livenessProbe: { grpc: { port: 1 } } }] },
      "Forbidden initContainers[0].livenessProbe",
    ],
    [{ ephemeralContainers: [other] }, "Forbidden ephemeralContainers"],
    [{ restartPolicy: "Sometimes" }, "NotSupported restartPolicy"],
    [{ activeDeadlineSeconds: 0 }, "Invalid activeDeadlineSeconds"],
    [{ hostname: "a.b" }, "Invalid hostname"],
    [{ dnsPolicy: "None" }, "Required dnsConfig"],
    [{ hostAliases: [{ ip: "1.2.3" }] }, "Invalid hostAliases[0].ip"],
    [
      { hostNetwork: true, container: { ports: [{ containerPort: 1, hostPort: 2 }] } },
      "Invalid containers[0].ports[0].hostPort",
    ],
    [
      { hostNetwork: true, securityContext: { sysctls: [{ name: "net.a", value: "1" }] } },
      "Invalid securityContext.sysctls[0].name",
    ],
    [{ hostNetwork: true, hostUsers: false }, "Forbidden hostNetwork"],
    [{ os: { name: "windows" }, securityContext: { fsGroup: 1 } }, "Forbidden securityContext.fsGroup"],
    [{ tolerations: [{ value: "v" }] }, "Invalid tolerations[0].operator"],
    [{ nodeName: "n", schedulingGates: [{ name: "g" }] }, "Forbidden nodeName"],
    [
      { affinity: { nodeAffinity: { [REQUIRED]: {} } } },
      `Required affinity.nodeAffinity.${REQUIRED}.nodeSelectorTerms`,
    ],
    [
      { topologySpreadConstraints: [{ topologyKey: "z", whenUnsatisfiable: "DoNotSchedule" }] },
      "Invalid topologySpreadConstraints[0].maxSkew",
    ],
    [
      { resources: { requests: { cpu: 1 } }, container: { resources: { requests: { cpu: 2 } } } },
      "Invalid resources.requests[cpu]",
    ],
    [{ resourceClaims: [{ name: "gpu" }] }, "Invalid resourceClaims[0]"],
    [
      {
        metadata: { annotations: { [APP_ARMOR]: "unconfined" } },
        container: { securityContext: { appArmorProfile: { type: "RuntimeDefault" } } },
      },
      "Forbidden containers[0].securityContext.appArmorProfile.type",
    ],
  ])("a spec with %j", async (spec, cause) => {
    expect(await causesOf(createPod(spec))).toEqual([cause.replace(" ", " spec.")]);
  });
});

test.each([
  [{ resources: { requests: { memory: "100m" } } }, ["spec.containers[0].resources.requests[memory]"]],
  [{ env: [{ name: "A" }, { name: "A" }] }, ["spec.containers[0].env[1]"]],
  [{ env: [{ name: "A" }, { name: "A", value: "$(A):b" }] }, []],
])("a container with %j is warned of %j", async (container, paths) => {
  const warnings = new Set();
  await createPod({ container }, warnings);
  expect([...warnings].map((warning) => warning.split(":")[0])).toEqual(paths);
});
