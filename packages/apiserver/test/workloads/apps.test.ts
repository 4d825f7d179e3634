import { controllerRevisionKind } from "../../src/kinds/apps/controller-revision";
import { daemonSetKind } from "../../src/kinds/apps/daemon-set";
import { deploymentKind } from "../../src/kinds/apps/deployment";
import { replicaSetKind } from "../../src/kinds/apps/replica-set";
import { statefulSetKind } from "../../src/kinds/apps/stateful-set";
import { replicationControllerKind } from "../../src/kinds/core/replication-controller";
import { statusPart } from "../../src/rest/update";
import { aTemplate, causesOf, create, update } from "./fixture";

const KINDS = {
  Deployment: deploymentKind,
  ReplicaSet: replicaSetKind,
  StatefulSet: statefulSetKind,
  DaemonSet: daemonSetKind,
};
const make = (name, spec) =>
  create(KINDS[name], {
    spec: { selector: { matchLabels: { app: "web" } }, template: aTemplate(), ...spec },
  });
const claim = {
  metadata: { name: "data" },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
};

describe.each(Object.keys(KINDS))("a %s", (name) => {
  test.each([
    [{ selector: {} }, "Invalid spec.selector"],
    [{ selector: { matchLabels: { app: "other" } } }, "Invalid spec.template.metadata.labels"],
    [{ minReadySeconds: -1 }, "Invalid spec.minReadySeconds"],
    [{ template: aTemplate({ restartPolicy: "Never" }) }, "NotSupported spec.template.spec.restartPolicy"],
    [
      { template: aTemplate({ activeDeadlineSeconds: 1 }) },
      "Forbidden spec.template.spec.activeDeadlineSeconds",
    ],
    [
      { template: aTemplate({ container: { image: "" } }) },
      "Required spec.template.spec.containers[0].image",
    ],
  ])("cannot have %j", async (spec, cause) => {
    expect(await causesOf(make(name, spec))).toEqual([cause]);
  });

  test("keeps its selector", async () => {
    const change = ({ spec }) => (spec.selector.matchLabels = spec.template.metadata.labels = { a: "b" });
    expect(await causesOf(update(KINDS[name], await make(name), change))).toEqual([
      name === "StatefulSet" ? "Forbidden spec" : "Invalid spec.selector",
    ]);
  });

  test("leaves to its pods the defaults that are theirs alone", async () => {
    const { spec } = await make(name, {
      template: aTemplate({ container: { resources: { limits: { cpu: "1" } } } }),
    });
    expect(spec.template.spec.containers[0].resources).toEqual({ limits: { cpu: "1" } });
    expect(spec.template.spec.enableServiceLinks).toBeUndefined();
  });
});

test.each([
  [
    "Deployment",
    { replicas: 1, progressDeadlineSeconds: 600, strategy: { rollingUpdate: { maxSurge: "25%" } } },
  ],
  [
    "DaemonSet",
    { revisionHistoryLimit: 10, updateStrategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } },
  ],
  [
    "StatefulSet",
    { podManagementPolicy: "OrderedReady", updateStrategy: { rollingUpdate: { partition: 0 } } },
  ],
])("the defaults of a %s", async (name, spec) => {
  expect((await make(name)).spec).toMatchObject(spec);
});

test.each([
  ["Deployment", { replicas: -1 }, "Invalid replicas"],
  ["Deployment", { minReadySeconds: 600 }, "Invalid progressDeadlineSeconds"],
  ["Deployment", { strategy: { type: "Recreate", rollingUpdate: {} } }, "Forbidden strategy.rollingUpdate"],
  [
    "Deployment",
    { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: "0%" } } },
    "Invalid strategy.rollingUpdate.maxUnavailable",
  ],
  [
    "Deployment",
    { strategy: { rollingUpdate: { maxUnavailable: "150%" } } },
    "Invalid strategy.rollingUpdate.maxUnavailable",
  ],
  [
    "DaemonSet",
    { updateStrategy: { rollingUpdate: { maxSurge: 1 } } },
    "Invalid updateStrategy.rollingUpdate.maxSurge",
  ],
  ["StatefulSet", { serviceName: "a.b" }, "Invalid serviceName"],
  [
    "StatefulSet",
    { volumeClaimTemplates: [{ ...claim, spec: { ...claim.spec, accessModes: [] } }] },
    "Required volumeClaimTemplates[0].spec.accessModes",
  ],
])("a %s cannot have %j", async (name, spec, cause) => {
  expect(await causesOf(make(name, spec))).toEqual([cause.replace(" ", " spec.")]);
});

test("a StatefulSet's containers can mount its claims", async () => {
  const template = aTemplate({ container: { volumeMounts: [{ name: "data", mountPath: "/data" }] } });
  const { spec } = await make("StatefulSet", { template, volumeClaimTemplates: [claim] });
  expect(spec.template.spec.volumes).toBeUndefined();
  expect(spec.volumeClaimTemplates).toMatchObject([
    { spec: { volumeMode: "Filesystem" }, status: { phase: "Pending" } },
  ]);
});

test("a DaemonSet counts the changes to its template", async () => {
  const countOf = ({ metadata }) => metadata.annotations["deprecated.daemonset.template.generation"];
  const set = await make("DaemonSet");
  expect(countOf(await update(daemonSetKind, set, ({ spec }) => (spec.minReadySeconds = 1)))).toBe("1");
  expect(countOf(await update(daemonSetKind, set, ({ spec }) => (spec.template.spec.hostname = "a")))).toBe(
    "2",
  );
});

test.each([
  [{ replicas: 2, readyReplicas: 1, collisionCount: 2 }, []],
  [{ replicas: 1, readyReplicas: 2, collisionCount: 1 }, ["Invalid status.readyReplicas"]],
  [{ unavailableReplicas: -1, collisionCount: 1 }, ["Invalid status.unavailableReplicas"]],
  [{}, ["Invalid status.collisionCount"]],
])("a Deployment's status of %j", async (status, causes) => {
  const old = { ...(await make("Deployment")), status: { collisionCount: 1 } };
  const write = update(deploymentKind, old, (draft) => (draft.status = status), statusPart(deploymentKind));
  expect(await causesOf(write)).toEqual(causes);
});

test("a ReplicationController takes its selector and labels from its template", async () => {
  const controller = await create(replicationControllerKind, { spec: { template: aTemplate() } });
  expect(controller.metadata.labels).toEqual({ app: "web" });
  expect(replicationControllerKind.scaleSelector(controller)).toBe("app=web");
});

test("a ControllerRevision needs data, and keeps it", async () => {
  expect(await causesOf(create(controllerRevisionKind, {}))).toEqual(["Required data"]);
  const revision = await create(controllerRevisionKind, { data: { a: 1 } });
  expect(await causesOf(update(controllerRevisionKind, revision, ({ data }) => data.a++))).toEqual([
    "Invalid data",
  ]);
});
