// Seeded random pods, offered as dry runs under the same policies. Both servers must admit, change and refuse alike.
import { rawRequest, until } from "@reddwarf/testing";
import fc from "fast-check";
import { createNamespace, onBoth, SEED, useServers } from "./harness/servers";

const PODS_PER_POLICY = 120;

const some = (...values) => fc.constantFrom(...values);
/** Absent, but for one time in `odds`. */
const seldom = (odds, ...values) =>
  fc.oneof(
    { weight: odds - 1, arbitrary: fc.constant(undefined) },
    { weight: 1, arbitrary: some(...values) },
  );

const sharedContext = {
  runAsNonRoot: some(undefined, true, true, true, false),
  runAsUser: seldom(8, 0, 1000),
  seccompProfile: some(
    undefined,
    { type: "RuntimeDefault" },
    { type: "RuntimeDefault" },
    { type: "Unconfined" },
  ),
  appArmorProfile: seldom(12, { type: "RuntimeDefault" }, { type: "Unconfined" }),
  seLinuxOptions: seldom(
    10,
    { type: "container_t" },
    { type: "container_engine_t" },
    { role: "r" },
    { level: "s0" },
  ),
};
const securedContainer = fc.record({
  ports: seldom(8, [{ containerPort: 80 }], [{ containerPort: 80, hostPort: 80, protocol: "UDP" }]),
  securityContext: fc.record({
    ...sharedContext,
    allowPrivilegeEscalation: some(undefined, false, false, true),
    capabilities: fc.record({
      drop: some(undefined, ["ALL"], ["ALL"], ["CHOWN"]),
      add: seldom(4, ["NET_BIND_SERVICE"], ["CHOWN"], ["NET_RAW"]),
    }),
  }),
});
const volume = (source) => [{ name: "v", ...source }];
const sysctl = (name) => [{ name, value: "1" }];
const securedPod = fc.record({
  hostPID: seldom(15, true),
  hostIPC: seldom(15, true),
  securityContext: fc.record({
    ...sharedContext,
    sysctls: seldom(4, ...["kernel.msgmax", "net.ipv4.tcp_rmem", "net.ipv4.tcp_fin_timeout"].map(sysctl)),
  }),
  volumes: seldom(
    3,
    ...[{ hostPath: { path: "/" } }, { nfs: { server: "s", path: "/" } }, { emptyDir: {} }].map(volume),
  ),
  container: fc
    .tuple(securedContainer, seldom(8, { tcpSocket: { port: 1 } }, { httpGet: { host: "h", port: 1 } }))
    .map(([container, readinessProbe]) => ({ ...container, readinessProbe })),
  init: fc.option(securedContainer, { freq: 2 }),
});

/** Chance alone would hardly ever make one. */
const RESTRICTED_POD = {
  securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
  container: { securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } } },
};

const amounts = fc.record({ cpu: seldom(2, "50m", "200m", "1", "3"), memory: seldom(2, "100M", "1Gi") });
const sizedContainer = fc.record({ resources: fc.record({ requests: amounts, limits: amounts }) });
const sizedPod = fc.record({
  activeDeadlineSeconds: seldom(3, 60),
  priorityClassName: seldom(4, "system-cluster-critical"),
  automountServiceAccountToken: seldom(3, true, false),
  tolerations: seldom(3, [{ operator: "Exists" }], [{ key: "node.kubernetes.io/unreachable", value: "x" }]),
  container: sizedContainer,
  init: fc.option(
    fc
      .tuple(sizedContainer, some(undefined, "Always"))
      .map(([container, restartPolicy]) => ({ ...container, restartPolicy })),
    { freq: 2 },
  ),
});

const secured = (mode, level, version) => ({
  labels: {
    [`pod-security.kubernetes.io/${mode}`]: level,
    [`pod-security.kubernetes.io/${mode}-version`]: version,
  },
  pods: fc.oneof(
    { weight: 19, arbitrary: securedPod },
    { weight: 1, arbitrary: fc.constant(RESTRICTED_POD) },
  ),
});
const ranged = (...limits) => ({ plural: "limitranges", spec: { limits }, pods: sizedPod });
const rationed = (hard, scopes) => ({ plural: "resourcequotas", spec: { hard, ...scopes }, pods: sizedPod });
const notCritical = { scopeName: "PriorityClass", operator: "NotIn", values: ["system-cluster-critical"] };

const POLICIES = [
  ...["latest", "v1.30", "v1.18"].map((version) => secured("enforce", "baseline", version)),
  ...["latest", "v1.22", "v1.20", "v1.7"].map((version) => secured("enforce", "restricted", version)),
  secured("warn", "restricted", "latest"),
  ranged({
    type: "Container",
    min: { cpu: "100m" },
    max: { cpu: "2", memory: "1Gi" },
    defaultRequest: { memory: "64Mi" },
  }),
  ranged({ type: "Container", default: { cpu: "1" }, maxLimitRequestRatio: { cpu: "5" } }),
  ranged({ type: "Pod", min: { cpu: "200m" }, max: { memory: "1100M" } }),
  rationed({ cpu: "1100m" }),
  rationed({ "limits.memory": "1Gi" }, { scopes: ["NotTerminating", "NotBestEffort"] }),
  rationed({ pods: "0" }, { scopes: ["BestEffort"] }),
  rationed({ "count/pods": "0" }, { scopeSelector: { matchExpressions: [notCritical] } }),
];

function podOf({ container, init, ...spec }) {
  const initContainers = init ? [{ name: "init", image: "app:1", ...init }] : undefined;
  return {
    metadata: { name: "pod" },
    spec: { ...spec, containers: [{ name: "main", image: "app:1", ...container }], initContainers },
  };
}

/** The rules that a Pod Security message names, without the details, whose wording differs. */
function rulesIn(text = "") {
  const [, list] = /PodSecurity \S+ (.*)/.exec(text) ?? [];
  return list?.match(/(?<=^|\), )[^(]+(?= \()/g).map((rule) => rule.replace(/profiles$/, "profile"));
}

function verdictOf({ code, body, headers }) {
  const warned = rulesIn(headers.warning);
  if (code === 201) {
    const spec = JSON.parse(JSON.stringify(body.spec).replace(/kube-api-access-\w+/g, "token"));
    return { code, warned, spec, note: body.metadata.annotations?.["kubernetes.io/limit-ranger"] };
  }
  const bounds = body.message.match(/(minimum|maximum) \w+ usage per \w+|\w+ max limit to request ratio/g);
  return {
    code,
    warned,
    rules: rulesIn(body.message),
    bounds: [...new Set(bounds)].sort(),
    quota: /\w+ quota: .*/.exec(body.message)?.[0],
  };
}

const servers = useServers({ controllers: false });

test.each(POLICIES.map(({ pods, ...policy }, index) => [policy, pods, index]))(
  "under %j",
  async ({ labels, plural, spec }, pods, index) => {
    const name = `${servers.namespace}-${index}`;
    const path = `/api/v1/namespaces/${name}`;
    const offer = (body) =>
      onBoth(servers, async (server) =>
        verdictOf(await rawRequest(server, "POST", `${path}/pods?dryRun=All`, { body })),
      );
    const verdicts = new Set();
    try {
      await onBoth(servers, async (server) => {
        await createNamespace(server, { name, labels });
        if (plural)
          await rawRequest(server, "POST", `${path}/${plural}`, {
            body: { metadata: { name: "policy" }, spec },
          });
      });
      // Kubernetes admits nothing until its controller has been there.
      if (plural === "resourcequotas")
        await until(
          async () =>
            "used" in (await rawRequest(servers.peer, "GET", `${path}/${plural}/policy`)).body.status,
        );

      for (const body of fc
        .sample(pods, { seed: SEED + index, numRuns: PODS_PER_POLICY, unbiased: true })
        .map(podOf)) {
        const [ours, theirs] = await offer(body);
        const pod = JSON.stringify(body.spec);
        expect({ pod, ...ours }).toEqual({ pod, ...theirs });
        verdicts.add(`${ours.code} ${Boolean(ours.warned)}`);
      }
    } finally {
      await rawRequest(servers.peer, "DELETE", path);
    }
    expect(verdicts.size).toBeGreaterThan(1);
  },
);
