import { compare } from "./harness/cases";
import { CONTAINER, deployment, map, namespace, pod } from "./harness/objects";
import { useServers } from "./harness/servers";
import { create, eventually, get, given, merge, only, pathOf } from "./harness/steps";

const servers = useServers();

const offer = (object) => create(object, "?dryRun=All");
/** Kubernetes admits from caches, which lag behind the scene. */
const admitted = (object, check = (body) => body.kind !== "Status") => eventually(check, offer(object));
const refused = (object) => eventually(403, offer(object));

const account = (extra) => given({ kind: "ServiceAccount", ...extra });
const itsPod = (spec = {}) => pod({ serviceAccountName: "$name", ...spec });

compare(servers, "ServiceAccount", {
  "201 the default one, and its token": offer(pod()),
  "403 one that is not there": offer(itsPod()),
  "201 one that mounts no token": [account({ automountServiceAccountToken: false }), admitted(itsPod())],
  "201 a pod that wants it anyway": [
    account({ automountServiceAccountToken: false }),
    admitted(itsPod({ automountServiceAccountToken: true })),
  ],
  "201 its pull secrets": [account({ imagePullSecrets: [{ name: "a" }] }), admitted(itsPod())],
  "403 a mirror pod that names one": offer(
    pod(
      { nodeName: "a", serviceAccountName: "default" },
      { annotations: { "kubernetes.io/config.mirror": "a" } },
    ),
  ),
});

const priority = { kind: "PriorityClass", value: 7, preemptionPolicy: "Never" };
const runtime = {
  kind: "RuntimeClass",
  handler: "a",
  overhead: { podFixed: { cpu: "1" } },
  scheduling: { nodeSelector: { a: "1" }, tolerations: [{ key: "a" }] },
};
const claim = (metadata = {}, spec = {}) => ({
  kind: "PersistentVolumeClaim",
  metadata,
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "2Gi" } }, ...spec },
});
const storage = {
  kind: "StorageClass",
  provisioner: "a",
  metadata: { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
};

compare(servers, "classes", {
  "201 a priority": [given(priority), admitted(pod({ priorityClassName: "$name" }))],
  "201 a built-in priority": offer(pod({ priorityClassName: "system-node-critical" })),
  "403 an unknown priority": offer(pod({ priorityClassName: "$name" })),
  "403 a priority of one's own": offer(pod({ priority: 5 })),
  "422 a built-in priority is changed": merge(
    "/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical?dryRun=All",
    { value: 1 },
  ),
  "201 a runtime": [given(runtime), admitted(pod({ runtimeClassName: "$name" }))],
  "403 a selector against the runtime's": [
    given(runtime),
    offer(pod({ runtimeClassName: "$name", nodeSelector: { a: "2" } })),
  ],
  "403 an unknown runtime": offer(pod({ runtimeClassName: "$name" })),
  "403 an overhead of one's own": offer(pod({ overhead: { cpu: "1" } })),
  "201 the default StorageClass": [
    given(storage),
    admitted(claim(), ({ spec }) => spec.storageClassName),
    offer(claim({}, { storageClassName: "" })),
  ],
});

const HERE = { namespace: "$name" };
const fresh = (labels = {}) =>
  given(
    namespace(labels),
    eventually(200, get(pathOf({ kind: "ServiceAccount", metadata: { ...HERE, name: "default" } }))),
  );
const sized = (resources, name = "$name") =>
  pod({ containers: [{ ...CONTAINER, resources }] }, { ...HERE, name });
const ranged = (limit) => [fresh(), given({ kind: "LimitRange", metadata: HERE, spec: { limits: [limit] } })];
const QUOTA = pathOf({ kind: "ResourceQuota", metadata: HERE });
const rationed = (hard) => [
  fresh(),
  given(
    { kind: "ResourceQuota", metadata: HERE, spec: { hard } },
    eventually(({ status }) => status.used, get(QUOTA)),
  ),
];

compare(servers, "limits", {
  "201 defaults": [
    ...ranged({ type: "Container", default: { cpu: "1" } }),
    admitted(sized({}), ({ metadata }) => metadata.annotations),
  ],
  "403 above the most": [
    ...ranged({ type: "Container", max: { cpu: "1" } }),
    refused(sized({ limits: { cpu: "2" } })),
  ],
  "403 a claim that is too small": [
    ...ranged({ type: "PersistentVolumeClaim", min: { storage: "5Gi" } }),
    refused(claim(HERE)),
  ],
  "403 a second pod": [
    ...rationed({ pods: "1" }),
    given(eventually(201, create(sized({})))),
    refused(sized({}, "second")),
  ],
  "403 no request for what is rationed": [...rationed({ cpu: "1" }), refused(sized({}))],
  "403 a count of objects": [...rationed({ "count/configmaps": "0" }), refused(map(HERE))],
  "200 use is counted": [
    ...rationed({ cpu: "1", "limits.cpu": "2" }),
    given(eventually(201, create(sized({ limits: { cpu: "500m" } })))),
    eventually(({ status }) => status.used.cpu !== "0", only(["status"], get(QUOTA))),
  ],
});

const level = (mode, value) => ({ [`pod-security.kubernetes.io/${mode}`]: value });

compare(servers, "Pod Security", {
  "403 baseline and the host's network": [
    fresh(level("enforce", "baseline")),
    offer(pod({ hostNetwork: true }, HERE)),
  ],
  "201 baseline and a plain pod": [fresh(level("enforce", "baseline")), admitted(pod({}, HERE))],
  "403 restricted and a plain pod": [fresh(level("enforce", "restricted")), offer(pod({}, HERE))],
  "201 a warning": [fresh(level("warn", "restricted")), admitted(pod({}, HERE))],
  "201 a warning of a workload": [
    fresh(level("enforce", "restricted")),
    offer({ ...deployment(), metadata: HERE }),
  ],
  "200 a warning of the pods that are there": [
    fresh(),
    given(eventually(201, create(pod({}, HERE)))),
    merge(pathOf(namespace()), { metadata: { labels: level("enforce", "restricted") } }),
  ],
  "422 an unknown level": offer(namespace(level("enforce", "strict"))),
  "422 a bad version": offer(namespace(level("enforce-version", "1.30"))),
});
