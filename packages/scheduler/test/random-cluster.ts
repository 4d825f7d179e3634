// Small seeded clusters in which every hard rule is likely to matter. Their objects pass the API's validation.
import { BIND_COMPLETED_ANNOTATION, NO_PROVISIONER, SELECTED_NODE_ANNOTATION } from "@reddwarf/core";
import fc from "fast-check";

export const NAMESPACES = [
  { metadata: { name: "red", labels: { team: "a" } } },
  { metadata: { name: "green", labels: { team: "a" } } },
  { metadata: { name: "blue", labels: { team: "b" } } },
];

const ZONE_LABEL = "topology.kubernetes.io/zone";

/** Each has names, label keys and a taint of its own, so that many can share one API server. */
export function randomClusters(seed, count) {
  const streams = fc.sample(fc.noBias(fc.infiniteStream(fc.nat())), { seed, numRuns: count });
  return streams.map((stream, at) => new RandomCluster(`c${at}`, stream));
}

class RandomCluster {
  podCount = 0;

  constructor(id, stream) {
    Object.assign(this, { id, stream });
    this.nodeNames = this.times(2, 7, (at) => `${id}-n${at}`);
    this.nodes = this.nodeNames.map((name) => this.node(name));
    this.classes = this.times(2, 2, (at) => this.storageClass(at));
    this.volumes = this.times(1, 4, (at) => this.volume(`${id}-free${at}`));
    this.claims = this.times(4, 4, (at) => this.claim(`${id}-claim${at}`));
    this.residents = this.times(0, 10, () => this.pod({ nodeName: this.one(...this.nodeNames) }));
  }

  below = (limit) => this.stream.next().value % limit;
  one = (...values) => values[this.below(values.length)];
  times = (least, most, make) =>
    Array.from({ length: least + this.below(most - least + 1) }, (_, at) => make(at));
  /** Undefined, but for one time in `odds`. */
  seldom = (odds, make) => (this.below(odds) === 0 ? make() : undefined);
  key = (name) => `${this.id}.test/${name}`;

  node(name) {
    const labels = {
      [this.key("host")]: name,
      [this.key("zone")]: this.one("a", "a", "b", "b", "c", undefined),
      [this.key("cores")]: this.one("2", "8", "16", undefined),
      [ZONE_LABEL]: this.one("x", "y", undefined),
    };
    const effect = this.one("NoSchedule", "NoExecute", "PreferNoSchedule");
    const taint = this.seldom(4, () => ({ key: "team", value: this.one("a", "b"), effect }));
    const allocatable = {
      cpu: this.one("1", "2", "4"),
      memory: this.one("2Gi", "8Gi"),
      pods: this.one("2", "5", "110", "110"),
      "test.io/gpu": this.one("1", "2", undefined),
    };
    return plain({
      metadata: { name, labels },
      spec: {
        unschedulable: this.seldom(12, () => true),
        taints: [{ key: "cluster", value: this.id, effect: "NoSchedule" }, ...(taint ? [taint] : [])],
      },
      status: { capacity: allocatable, allocatable, conditions: [{ type: "Ready", status: "True" }] },
    });
  }

  storageClass(at) {
    const zones = () => [
      { matchLabelExpressions: [{ key: this.key("zone"), values: [this.one("a", "b")] }] },
    ];
    return plain({
      metadata: { name: `${this.id}-class${at}` },
      provisioner: this.one(NO_PROVISIONER, "test.io/disks"),
      volumeBindingMode: this.seldom(6, () => "Immediate") ?? "WaitForFirstConsumer",
      allowedTopologies: this.seldom(2, zones),
    });
  }

  volume(name, spec = {}) {
    const term = () => ({ matchExpressions: [this.nodeRequirement()] });
    return plain({
      metadata: { name, labels: this.seldom(4, () => ({ [ZONE_LABEL]: this.one("x", "x__y") })) },
      spec: {
        capacity: { storage: this.one("1Gi", "5Gi") },
        accessModes: ["ReadWriteOnce"],
        storageClassName: this.one(...this.classes).metadata.name,
        hostPath: { path: "/data" },
        nodeAffinity: this.one(
          undefined,
          ...this.times(2, 2, () => ({ required: { nodeSelectorTerms: this.times(1, 2, term) } })),
        ),
        ...spec,
      },
      status: { phase: spec.claimRef ? "Bound" : "Available" },
    });
  }

  claim(name) {
    const state = this.one(
      "bound",
      "bound",
      "bound",
      "waiting",
      "waiting",
      "waiting",
      "reserved",
      "selected",
    );
    const accessModes = [state === "bound" ? this.one("ReadWriteOnce", "ReadWriteOncePod") : "ReadWriteOnce"];
    const storageClassName = this.one(...this.classes).metadata.name;
    if (state === "bound" || state === "reserved") {
      this.volumes.push(
        this.volume(name, { accessModes, storageClassName, claimRef: { namespace: "red", name } }),
      );
    }
    const annotations = {
      bound: { [BIND_COMPLETED_ANNOTATION]: "yes" },
      selected: { [SELECTED_NODE_ANNOTATION]: this.one(...this.nodeNames) },
    }[state];
    const resources = { requests: { storage: this.one("1Gi", "1Gi", "3Gi") } };
    return plain({
      metadata: { namespace: "red", name, annotations },
      spec: { accessModes, storageClassName, resources, volumeName: state === "bound" ? name : undefined },
      status: {},
    });
  }

  pod(spec = {}) {
    const { seldom, one, times } = this;
    const name = `${this.id}-p${this.podCount++}`;
    const namespace = one("red", "red", "red", "green", "blue");
    const labels = {
      [this.key("app")]: one("web", "web", "db", undefined),
      version: one("1", "2", undefined),
    };
    const terms = () => ({
      requiredDuringSchedulingIgnoredDuringExecution: times(1, 2, () => this.podTerm()),
    });
    const claims = () => [...new Set(times(1, 2, () => one(...this.claims).metadata.name))];
    const toleration = one(
      { key: "team", operator: "Exists" },
      { key: "team", value: "a", effect: one("NoSchedule", undefined) },
      { key: "node.kubernetes.io/unschedulable", operator: "Exists" },
    );
    return plain({
      metadata: { name, namespace, labels },
      spec: {
        schedulerName: "default-scheduler",
        containers: [{ ...this.container("main"), ports: seldom(5, () => [this.port()]) }],
        initContainers: seldom(5, () =>
          times(1, 2, (at) => ({ ...this.container(`init${at}`), restartPolicy: one("Always", undefined) })),
        ),
        tolerations: [{ key: "cluster", value: this.id }, toleration],
        nodeSelector: seldom(8, () => ({ [this.key("zone")]: one("a", "b") })),
        affinity: {
          nodeAffinity: seldom(5, () => ({
            requiredDuringSchedulingIgnoredDuringExecution: {
              nodeSelectorTerms: times(1, 2, () => this.nodeTerm()),
            },
          })),
          podAffinity: seldom(5, terms),
          podAntiAffinity: seldom(4, terms),
        },
        topologySpreadConstraints: seldom(2, () =>
          one(["zone"], ["host"], ["zone", "host"]).map((key) => this.spread(key)),
        ),
        volumes: seldom(namespace === "red" ? 3 : 40, () =>
          claims().map((claimName, at) => ({ name: `v${at}`, persistentVolumeClaim: { claimName } })),
        ),
        ...spec,
      },
      status: {},
    });
  }

  container(name) {
    const gpu = { "test.io/gpu": this.seldom(10, () => "1") };
    const requests = {
      cpu: this.one("100m", "500m", "1", undefined),
      memory: this.one("512Mi", "1Gi", undefined),
      ...gpu,
    };
    return { name, image: "app", resources: { requests, limits: gpu } };
  }

  port() {
    const hostIP = this.one(undefined, "0.0.0.0", "10.0.0.1", "10.0.0.2");
    return { containerPort: 80, hostPort: 8080, protocol: this.one("TCP", "TCP", "UDP"), hostIP };
  }

  nodeTerm() {
    const named = {
      key: "metadata.name",
      operator: this.one("In", "NotIn"),
      values: [this.one(...this.nodeNames)],
    };
    return this.seldom(4, () => ({ matchFields: [named] })) ?? { matchExpressions: [this.nodeRequirement()] };
  }

  nodeRequirement() {
    return this.one(
      { key: this.key("zone"), operator: this.one("In", "NotIn"), values: this.one(["a"], ["b", "c"]) },
      { key: this.key("host"), operator: "In", values: [this.one(...this.nodeNames)] },
      { key: this.key("cores"), operator: this.one("Gt", "Lt"), values: ["4"] },
      { key: this.key("cores"), operator: this.one("Exists", "DoesNotExist") },
    );
  }

  /** The label selector of a term or a constraint, with the keys that may only come with one. */
  selection(...keyFields) {
    const key = this.key("app");
    const labelSelector = this.one(
      { matchLabels: { [key]: "web" } },
      { matchLabels: { [key]: this.one("web", "db") } },
      {
        matchExpressions: [
          { key, operator: this.one("In", "NotIn"), values: this.one(["db"], ["web", "db"]) },
        ],
      },
      { matchExpressions: [{ key, operator: "Exists" }] },
      this.one({}, undefined),
    );
    return { labelSelector, [this.one(...keyFields)]: labelSelector && this.seldom(4, () => ["version"]) };
  }

  podTerm() {
    return {
      topologyKey: this.key(this.one("zone", "host")),
      namespaces: this.seldom(4, () => this.one(["red"], ["green", "blue"])),
      namespaceSelector: this.seldom(3, () => this.one({}, { matchLabels: { team: this.one("a", "b") } })),
      ...this.selection("matchLabelKeys", "mismatchLabelKeys"),
    };
  }

  spread(key) {
    const isHard = this.below(5) > 0;
    return {
      topologyKey: this.key(key),
      maxSkew: this.one(1, 1, 1, 2),
      whenUnsatisfiable: isHard ? "DoNotSchedule" : "ScheduleAnyway",
      minDomains: isHard ? this.seldom(4, () => this.one(2, 3, 5)) : undefined,
      nodeAffinityPolicy: this.one("Honor", "Ignore", undefined),
      nodeTaintsPolicy: this.one("Honor", "Ignore", undefined),
      ...this.selection("matchLabelKeys"),
    };
  }
}

/** Without the keys that are undefined. */
const plain = (object) => JSON.parse(JSON.stringify(object));
