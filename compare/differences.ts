// Every known difference. differences.test.ts checks that each still is one, and that docs/compatibility.md lists these.
import { once } from "node:events";
import { connect } from "node:tls";
import { CUSTOM_DIFFERENCES } from "./custom-differences";
import {
  CONTAINER,
  deployment,
  DEPLOYMENT,
  MAP,
  map,
  MAPS,
  OWN_MAPS,
  pod,
  POD_TEMPLATE,
  service,
  SERVICE,
  template,
  WORKLOAD,
} from "./harness/objects";
import {
  apply,
  applyAt,
  create,
  edit,
  eventually,
  get,
  given,
  merge,
  only,
  pathOf,
  post,
  remove,
  type Step,
  strategic,
  whole,
} from "./harness/steps";
import { changed } from "../packages/apiserver/test/kinds/samples";
import { FULL, MINIMAL, unsettled } from "./kinds/samples";

export interface Difference {
  /** The request, Kubernetes' answer and ours. Where an answer begins with a code, that is checked. */
  readonly row: [string, string, string];
  /** Each of these shows it. */
  readonly examples: (Step | Step[])[];
  /** Where else it shows. Matches a case's title and a line of its disagreement, with a line break between them. */
  readonly covers?: RegExp;
}

const offer = (object) => create(object, "?dryRun=All");
const withContainer = (part) => offer(template({ containers: [{ ...CONTAINER, ...part }] }));
const inSpec = (spec) => [given(template()), strategic(POD_TEMPLATE, { template: { spec } })];
const minimal = (kind) => MINIMAL.find(({ object }) => object.kind === kind).object;
const named = (name) => ({ metadata: { name } });
const lists = (path, pick) => only(pick, get(path));
const STATEFUL_SET = { kind: "StatefulSet", spec: { replicas: 0, ...WORKLOAD } };
const TERM = { topologyKey: "a", labelSelector: {}, matchLabelKeys: ["case", "case"] };
const ISCSI = {
  targetPortal: "a".repeat(70),
  iqn: "iqn.2001-04.com.example:a",
  initiatorName: "iqn.2001-04.com.example:b",
};
const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"));
const DROPPED = [
  "hostnameOverride",
  "restartPolicy",
  "restartPolicyRules",
  "stopSignal",
  "fileKeyRef",
  "image",
  "strategy",
  "preferredHolder",
  "tolerance",
  "configSource",
  "internalTrafficPolicy",
  "nodeAllocatableUpdatePeriodSeconds",
  "extendedResourceName",
  "status",
];

/** Compares a part of an answer's text, as it was sent. */
const wording =
  (pattern: RegExp, step: Step): Step =>
  async (session) => {
    await step(session);
    session.notes.push({ text: pattern.exec(String(session.last.bytes))[0] });
  };

const negotiate: Step = async ({ server: { server, ca, insecureSkipVerify }, notes }) => {
  const { hostname: host, port } = new URL(server);
  const socket = connect({
    host,
    port: Number(port),
    ca,
    rejectUnauthorized: !insecureSkipVerify,
    ALPNProtocols: ["h2", "http/1.1"],
  });
  await once(socket, "secureConnect");
  notes.push({ protocol: socket.alpnProtocol });
  socket.destroy();
};

export const DIFFERENCES: Record<string, Difference[]> = {
  "Not there": [
    {
      row: ["The group `flowcontrol`", "served", "not served"],
      examples: [get("/apis/flowcontrol.apiserver.k8s.io")],
      covers: /^discovery.*\nKubernetes .*body\.flowcontrol/,
    },
    {
      row: ["`proxy` of nodes, pods and Services", "served", "not served"],
      examples: [lists("/api/v1", ({ resources }) => resources.filter(({ name }) => name.includes("proxy")))],
      covers: /^discovery.*\nKubernetes .*\/proxy/,
    },
    {
      row: ["The groups `reddwarf.io` and `metrics.k8s.io`", "404", "200"],
      examples: [get("/apis/reddwarf.io"), get("/apis/metrics.k8s.io")],
      covers: /^discovery.*\nReddwarf .*body\.(reddwarf|metrics\.k8s)\.io/,
    },
    {
      row: ["A request that accepts only protobuf (clients that prefer it take JSON too)", "200", "406"],
      examples: [get(OWN_MAPS, "application/vnd.kubernetes.protobuf")],
    },
    {
      row: ["A client that offers HTTP/2", "HTTP/2", "HTTP/1.1"],
      examples: [negotiate],
    },
    {
      row: [
        "The message of an error, a warning or a condition",
        "its words",
        "our words, but for those that clients match on",
      ],
      examples: [wording(/"message":"[^,]*/, create(map({ name: "A" })))],
    },
    {
      row: ["A new VolumeAttributesClass or ServiceCIDR", "gets a protecting finalizer", "gets none"],
      examples: [offer(FULL.attributesClass)],
      covers: /\n.*metadata\.finalizers.*(kubernetes\.io\/vac-protection|service-cidr-finalizer)/,
    },
    {
      row: ["A device selector that is not valid CEL", "422", "201"],
      examples: [offer({ kind: "DeviceClass", spec: { selectors: [{ cel: { expression: "(" } }] } })],
      covers: /cel\.expression = "[^"]/,
    },
    {
      row: ["An integer above 2^53", "exact", "rounded"],
      examples: [
        wording(
          /"revision":\d+/,
          post(
            "/apis/apps/v1/namespaces/$ns/controllerrevisions?dryRun=All",
            '{"metadata": {"name": "a"}, "data": {}, "revision": 9007199254740993}',
          ),
        ),
      ],
    },
  ],

  "A client's mistake that Kubernetes takes for its own": [
    {
      row: ["A strategic merge without an item's merge key", "500", "400"],
      examples: [inSpec({ containers: [{ image: "a" }] })],
    },
    { row: ["An unknown field in an apply", "500", "400"], examples: [apply("ann", map({}, { other: 1 }))] },
    {
      row: ["A create with a `resourceVersion`", "500", "400"],
      examples: [create(map({ resourceVersion: "1" }))],
    },
    {
      row: ["Delete options that are not JSON, or of another kind", "500", "400"],
      examples: ["{", { apiVersion: "v1", kind: "Pod" }].map((options) => [
        given(map()),
        remove(MAP, options),
      ]),
    },
    {
      row: ["A node port that a Service uses twice", "500", "422"],
      examples: [
        create(
          service({
            type: "LoadBalancer",
            externalTrafficPolicy: "Local",
            healthCheckNodePort: 30078,
            ports: [{ port: 80, nodePort: 30078 }],
          }),
        ),
      ],
      covers:
        /^balancedService: 422 its health check has a port of its own|^fixedService: spec\.ports = .*30077.*30077.* in an update/,
    },
    {
      row: ["`$setElementOrder` beside an empty list, where the object has none", "500", "200"],
      examples: [inSpec({ "$setElementOrder/volumes": [{ name: "a" }], volumes: [] })],
    },
  ],

  "Accepted here alone": [
    {
      row: ["A comma in the label `reddwarf.io/zone-brands`", "422", "201"],
      examples: [offer({ kind: "Node", metadata: { labels: { "reddwarf.io/zone-brands": "a,b" } } })],
    },
    {
      row: ["A node's faulty `scheduler.alpha.kubernetes.io` annotations", "422", "201"],
      examples: ["taints", "preferAvoidPods"].map((key) =>
        offer({ kind: "Node", metadata: { annotations: { [`scheduler.alpha.kubernetes.io/${key}`]: "a" } } }),
      ),
    },
    {
      row: ["An autoscaler's empty list of `policies`", "422", "201, with the defaults"],
      examples: [
        offer(changed(minimal("HorizontalPodAutoscaler"), { "spec.behavior.scaleUp.policies": [] })),
      ],
    },
    {
      row: ["The field selector `metadata.namespace` on nodes", "400", "200"],
      examples: [get("/api/v1/nodes?fieldSelector=metadata.namespace=a")],
    },
    {
      row: ["JSON with a byte order mark, or in UTF-16", "400", "201"],
      examples: ["utf8", "utf16le"].map((encoding) =>
        post(`${MAPS}?dryRun=All`, Buffer.from(`\ufeff${JSON.stringify(named("a"))}`, encoding)),
      ),
    },
    {
      row: ["A time without microseconds, in a field that has them", "400", "201"],
      examples: [offer({ kind: "Lease", spec: { renewTime: "2020-01-01T00:00:00Z" } })],
    },
    {
      row: ["A forbidden list that is empty", "422", "201"],
      examples: [offer(template({ os: { name: "windows" }, securityContext: { supplementalGroups: [] } }))],
    },
  ],

  "Refused here alone": [
    {
      row: ["A device's attribute with two slashes in its name", "201", "422"],
      examples: [offer(changed(FULL.deviceSlice, { "spec.devices.0.attributes": { "a/b/c": { int: 1 } } }))],
    },
    {
      row: ["A YAML body of several documents", "201, of the first", "400"],
      examples: [post(MAPS, "metadata: {name: $name}\n---\ndata: {}", "application/yaml")],
    },
    {
      row: ["An IP address with leading zeros", "201", "422"],
      examples: [offer(service({ externalIPs: ["192.0.2.010"] }))],
    },
    {
      row: ["The cron range `*-5`", "201", "422"],
      examples: [
        offer({ ...minimal("CronJob"), spec: { ...minimal("CronJob").spec, schedule: "*-5 0 1 1 *" } }),
      ],
    },
    {
      row: ["`+0` among a Job's indexes", "201", "422"],
      examples: [
        offer({
          kind: "Job",
          spec: { ...FULL.indexedJob.spec, successPolicy: { rules: [{ succeededIndexes: "+0" }] } },
        }),
      ],
    },
    {
      row: ["A StatefulSet whose template has an invalid `hostname` or `subdomain`", "accepted", "422"],
      examples: [
        [
          given(STATEFUL_SET),
          unsettled(edit(pathOf(STATEFUL_SET), { "spec.template.spec.hostname": "A b" })),
        ],
      ],
      covers: /^statefulSet: spec\.template\.spec\.(hostname|subdomain) /,
    },
    {
      row: ["A dry run with a node port out of range", "201", "422"],
      examples: [offer(service({ type: "NodePort", ports: [{ port: 80, nodePort: 3 }] }))],
      covers: /Service: spec\.(ports\.\d\.nodePort|healthCheckNodePort) = -?[1-9]/,
    },
    {
      row: ["An apply to the status of a Service that is not there", "201", "404"],
      examples: [applyAt(`${SERVICE}/status?fieldManager=ann`, whole(service()))],
    },
  ],

  "Refused by both, otherwise": [
    {
      row: ["An invalid value for some immutable fields", "422, as immutable", "422, as invalid too"],
      examples: [
        [given(minimal("PriorityClass")), merge(pathOf(minimal("PriorityClass")), { preemptionPolicy: "a" })],
      ],
      covers: /^(\w*([aA]ttachment|Slice)|serviceCidr|priorityClass): .* in an update\nReddwarf .*causes/,
    },
    { row: ["The body `null`", "422", "400"], examples: [post(MAPS, "null")] },
    {
      row: ["A volume with two sources", "422, at either", "422, at the later one"],
      examples: [offer(template({ volumes: [{ name: "a", emptyDir: {}, cephfs: {} }] }))],
      covers: /volumes\.\d+\.\w+ = \{\}.*\n.*causes.*volumes\[/,
    },
    {
      row: [
        "An iSCSI name that is too long, repeated `matchLabelKeys`, pod-level `claims`",
        "422",
        "422, with other causes",
      ],
      examples: [
        offer(template({ volumes: [{ name: "a", iscsi: ISCSI }] })),
        offer(pod({ affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [TERM] } } })),
        offer(template({ resources: { claims: [{ name: "a" }] } })),
      ],
      covers: /(iscsi\.\w+|[mM]atchLabelKeys|spec\.resources\.claims) = .*\n.*causes/,
    },
    {
      row: ["An update that drops a Job's selector", "422", "422, with more causes"],
      examples: [[given(FULL.manualJob), merge(pathOf(FULL.manualJob), { spec: { manualSelector: false } })]],
    },
  ],

  "Stored or shown otherwise": [
    {
      row: [
        "A pod with a RuntimeClass",
        "has no brand",
        "gets annotations that name the handler as its brand",
      ],
      examples: [
        [given(minimal("RuntimeClass")), eventually(201, offer(pod({ runtimeClassName: "$name" })))],
      ],
      covers: /\nReddwarf .*annotations\.reddwarf\.io\/(zone-brand|runtime-class)/,
    },
    {
      row: ["A Service's cluster IP", "has an IPAddress object", "has none"],
      examples: [lists("/apis/networking.k8s.io/v1/ipaddresses", ({ items }) => items.length > 0)],
    },
    {
      row: [
        "Deprecated or doubtful values, such as a beta node label",
        "always a warning",
        "a warning for some",
      ],
      examples: [offer(template({ nodeSelector: { "beta.kubernetes.io/os": "linux" } }))],
      covers: /^\w+: (spec\.)?(jobTemplate\.spec\.)?template\.spec\..*\n.*warns/,
    },
    {
      row: ["The quantities `+1`, `5.` and `1E3`", "kept as written", "`1`, `5` and `1e3`"],
      examples: ["+1", "5.", "1E3"].map((cpu) => withContainer({ resources: { limits: { cpu } } })),
    },
    {
      row: ["The items of an empty list of metadata", "`null`", "`[]`"],
      examples: [get(OWN_MAPS, "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")],
    },
    {
      row: [
        "A field that the server drops, such as an alpha one",
        "counts for `managedFields` and `generation`",
        "does not",
      ],
      examples: [offer(template({ hostnameOverride: "a" })), offer(FULL.lease), offer(FULL.serviceCidr)],
      covers: anyOf(
        new RegExp(String.raw`\nKubernetes .*managedFields.*\.f:(${DROPPED.join("|")})\b`),
        /^node: spec\.configSource|volumes\.\d+\.image = /,
        /^(device\w+: |statefulSet: spec\.updateStrategy|a minimal ResourceClaim: .*its status).*\nKubernetes .*managedFields/,
        /^(lease|deviceClass): spec = .* in an update\nKubernetes .*hasTime/,
        /^(\w+Slice|device\w+): .* in an update\n.*generation/,
      ),
    },
    {
      row: [
        "A CertificateSigningRequest, and a ServiceAccount with a nameless Secret",
        "no `managedFields`",
        "`managedFields`",
      ],
      examples: [
        offer(minimal("CertificateSigningRequest")),
        offer({ kind: "ServiceAccount", secrets: [{}] }),
      ],
      covers: /(CertificateSigningRequest|^serviceAccount: secrets).*\n.*managedFields/,
    },
    {
      row: ["A write to a Scale that keeps the count", "can split an owner's entry in two", "leaves it"],
      examples: [
        [
          given(
            deployment({ replicas: 0 }),
            merge(`${DEPLOYMENT}/scale?fieldManager=bob`, { spec: { replicas: 0 } }),
          ),
          unsettled(get(DEPLOYMENT)),
        ],
      ],
    },
  ],

  "Custom resources": CUSTOM_DIFFERENCES,
};

const COVERS = Object.values(DIFFERENCES).flatMap((some) => some.flatMap(({ covers }) => covers ?? []));

export const withoutDeclared = (title: string, lines: string[]) =>
  lines.filter((line) => !COVERS.some((pattern) => pattern.test(`${title}\n${line}`)));

/**
 * Where our controller and kube-controller-manager leave different objects. One that shows in many scenarios `covers`
 * those lines of their disagreement, and each of the others has a scenario of its own in controllers/.
 */
export const CONTROLLER_DIFFERENCES: Omit<Difference, "examples">[] = [
  {
    row: [
      "Endpoints and EndpointSlices",
      "have the annotation `endpoints.kubernetes.io/last-change-trigger-time`",
      "don't",
    ],
    covers: /last-change-trigger-time/,
  },
  {
    row: [
      "A DaemonSet's `revisionHistoryLimit`",
      "counts the old revisions that pods still use",
      "doesn't, as a StatefulSet's",
    ],
  },
  { row: ["A DaemonSet, on a node that lacks its brand", "a pod that stays pending", "no pod"] },
  {
    row: [
      "A DaemonSet's update, on a node with a `NoSchedule` taint",
      "deletes the pod and makes none",
      "keeps the old pod",
    ],
  },
  {
    row: [
      "A StatefulSet's `whenDeleted` becomes `Retain` after it has shrunk",
      "the claims of the removed pods still go with the set",
      "they stay",
    ],
  },
];
