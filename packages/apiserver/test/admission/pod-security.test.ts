import { CronJobs, Deployments, Namespaces, Pods } from "@reddwarf/core";
import { violationsOf } from "../../src/admission/pod-security/policy";
import { aPod, useCluster } from "./fixture";

const SAFE_POD = { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } };
const SAFE_CONTAINER = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };

/** A pod that passes the restricted level, but for what is given. */
function safePod({ pod, inside, container, ...spec } = {}) {
  const securityContext = { ...SAFE_CONTAINER, ...inside };
  return aPod({
    securityContext: { ...SAFE_POD, ...pod },
    container: { securityContext, ...container },
    ...spec,
  });
}

const adding = (...add) => ({ inside: { capabilities: { drop: ["ALL"], add } } });
const annotated = (key, value) => ({ metadata: { annotations: { [key]: value } } });
const sysctl = (name) => ({ pod: { sysctls: [{ name, value: "1" }] } });
const probing = { container: { livenessProbe: { tcpSocket: { host: "db", port: 1 } } } };
const UNCONFINED = { type: "Unconfined" };
const ESCALATION = "allowPrivilegeEscalation != false";

// prettier-ignore
test.each([
  ["latest", {}, "", ""],
  ["latest", { hostPID: true }, "host namespaces", "host namespaces"],
  ["latest", { inside: { privileged: true } }, "privileged", "privileged"],
  ["latest", { initContainers: [{ securityContext: { ...SAFE_CONTAINER, privileged: true } }] }, "privileged", "privileged"],
  ["latest", { ephemeralContainers: [{ securityContext: { ...SAFE_CONTAINER, privileged: true } }] }, "privileged", "privileged"],
  ["latest", adding("NET_BIND_SERVICE"), "", ""],
  ["latest", adding("CHOWN"), "", "unrestricted capabilities"],
  ["latest", adding("SYS_ADMIN"), "non-default capabilities", "unrestricted capabilities"],
  ["v1.21", adding("SYS_ADMIN"), "non-default capabilities", "non-default capabilities"],
  ["latest", { inside: { capabilities: {} } }, "", "unrestricted capabilities"],
  ["latest", { volumes: [{ name: "v", hostPath: { path: "/" } }] }, "hostPath volumes", "restricted volume types"],
  ["latest", { volumes: [{ name: "v", nfs: {} }] }, "", "restricted volume types"],
  ["latest", { volumes: [{ name: "v", projected: {} }] }, "", ""],
  ["latest", { container: { ports: [{ containerPort: 80 }] } }, "", ""],
  ["latest", { container: { ports: [{ hostPort: 80 }] } }, "hostPort", "hostPort"],
  ["v1.34", probing, "probe or lifecycle host", "probe or lifecycle host"],
  ["v1.33", probing, "", ""],
  ["latest", { inside: { procMount: "Unmasked" } }, "procMount", "procMount"],
  ["latest", { pod: { appArmorProfile: UNCONFINED } }, "forbidden AppArmor profile", "forbidden AppArmor profile"],
  ["latest", annotated("container.apparmor.security.beta.kubernetes.io/main", "unconfined"), "forbidden AppArmor profile", "forbidden AppArmor profile"],
  ["latest", { inside: { seLinuxOptions: { user: "root" } } }, "seLinuxOptions", "seLinuxOptions"],
  ["v1.31", { pod: { seLinuxOptions: { type: "container_engine_t" } } }, "", ""],
  ["v1.30", { pod: { seLinuxOptions: { type: "container_engine_t" } } }, "seLinuxOptions", "seLinuxOptions"],
  ["latest", { inside: { seccompProfile: UNCONFINED } }, "seccompProfile", "seccompProfile"],
  ["latest", { pod: { seccompProfile: undefined } }, "", "seccompProfile"],
  ["v1.18", annotated("seccomp.security.alpha.kubernetes.io/pod", "unconfined"), "seccompProfile", "seccompProfile"],
  ["latest", sysctl("kernel.msgmax"), "forbidden sysctls", "forbidden sysctls"],
  ["v1.32", sysctl("net.ipv4.tcp_rmem"), "", ""],
  ["v1.31", sysctl("net.ipv4.tcp_rmem"), "forbidden sysctls", "forbidden sysctls"],
  ["latest", { pod: { windowsOptions: { hostProcess: true } } }, "hostProcess", "hostProcess"],
  ["latest", { inside: { allowPrivilegeEscalation: undefined } }, "", ESCALATION],
  ["latest", { os: { name: "windows" }, inside: { allowPrivilegeEscalation: undefined } }, "", ""],
  ["v1.24", { os: { name: "windows" }, inside: { allowPrivilegeEscalation: undefined } }, "", ESCALATION],
  ["latest", { pod: { runAsNonRoot: undefined } }, "", "runAsNonRoot != true"],
  ["latest", { pod: { runAsNonRoot: undefined }, inside: { runAsNonRoot: true } }, "", ""],
  ["latest", { inside: { runAsNonRoot: false } }, "", "runAsNonRoot != true"],
  ["latest", { pod: { runAsUser: 0 } }, "", "runAsUser=0"],
])("at %s, %j breaks %j of baseline and %j of restricted", (version, fields, baseline, restricted) => {
  const reasonsAt = (level) => violationsOf(safePod(fields), { level, version }).map(({ reason }) => reason).join();
  expect([reasonsAt("baseline"), reasonsAt("restricted")]).toEqual([baseline, restricted]);
});

describe("in a namespace", () => {
  const api = useCluster();
  const ENFORCE = "pod-security.kubernetes.io/enforce";
  const WARN = "pod-security.kubernetes.io/warn";

  test("one level is enforced, and a stricter one warned of", async () => {
    await api.label({ [ENFORCE]: "baseline", [WARN]: "restricted", [`${WARN}-version`]: "v1.30" });
    await expect(api.createPod("bad", { hostPID: true })).rejects.toThrow(
      '403 pods "bad" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)',
    );
    const plain = await api.post(Pods, "plain", aPod());
    expect(plain.code).toBe(201);
    expect(plain.headers.warning).toMatch(
      /would violate PodSecurity .*restricted:v1.30.*container .*main.*, seccompProfile \(/,
    );
    expect((await api.post(Pods, "safe", safePod())).headers.warning).toBeUndefined();
  });

  test("a workload is stored, with a warning about its pods", async () => {
    await api.label({ [ENFORCE]: "baseline" });
    const labels = { app: "web" };
    const template = (restartPolicy) => aPod({ metadata: { labels }, hostPID: true, restartPolicy });
    const answers = await Promise.all([
      api.post(Deployments, "web", {
        spec: { selector: { matchLabels: labels }, template: template("Always") },
      }),
      api.post(CronJobs, "job", {
        spec: { schedule: "@daily", jobTemplate: { spec: { template: template("Never") } } },
      }),
    ]);
    const warned = {
      code: 201,
      headers: { warning: expect.stringMatching(/would violate .*host namespaces/) },
    };
    expect(answers).toMatchObject([warned, warned]);
  });

  test("a new level warns about the pods there are, which may then change all but their code", async () => {
    await Promise.all([
      api.createPod("a", { hostPID: true }),
      api.createPod("b", { hostIPC: true }),
      api.createPod("c"),
    ]);
    const { headers } = await api.label({ [ENFORCE]: "baseline" });
    expect(headers.warning).toMatch(/existing pods in namespace .*a \(and 1 other pod\): host namespaces"$/);
    expect((await api.label({ team: "red" })).headers.warning).toBeUndefined();

    expect((await api.patch(Pods, "a", { metadata: { labels: { a: "b" } } })).code).toBe(200);
    expect(
      (await api.patch(Pods, "a", { spec: { containers: [{ name: "main", image: "app:2" }] } })).code,
    ).toBe(403);
    const debug = {
      name: "debug",
      image: "app:1",
      securityContext: { capabilities: { add: ["SYS_ADMIN"] } },
    };
    expect(
      (await api.patch(Pods, "c", { spec: { ephemeralContainers: [debug] } }, "ephemeralcontainers")).code,
    ).toBe(403);
  });

  test.each([
    [ENFORCE, "strict"],
    [`${WARN}-version`, "1.34"],
  ])("the label %s=%s is refused", async (key, value) => {
    const refusal = { code: 422, details: { causes: [{ field: `metadata.labels[${key}]` }] } };
    expect((await api.label({ [key]: value })).body).toMatchObject(refusal);
    expect(
      (await api.post(Namespaces, "new", { metadata: { labels: { [key]: value } } })).body,
    ).toMatchObject(refusal);
  });
});
