import { readFileSync } from "node:fs";
import { join } from "node:path";
import { autoscalerKind } from "../../src/kinds/autoscaling/horizontal-pod-autoscaler";
import { BUILT_IN_KINDS } from "../../src/kinds/built-in";
import { jobKind } from "../../src/kinds/batch/job";
import { podKind } from "../../src/kinds/pod/pod";
import {
  UNSUPPORTED_KINDS,
  UNSUPPORTED_POD_FIELDS,
  UNSUPPORTED_SERVICE_FIELDS,
  UNSUPPORTED_SUBRESOURCES,
  UNSUPPORTED_VOLUME_FIELDS,
} from "../../src/kinds/unsupported";
import { aPod, aTemplate, create } from "./fixture";

const manual = readFileSync(join(__dirname, "../../../../docs/unsupported.md"), "utf8");

function rowsUnder(heading) {
  const section = manual.split(/^## /m).find((text) => text.startsWith(`${heading}\n`));
  return [...section.matchAll(/^\| `(.+?)` +\| (.+?) +\|$/gm)].map(([, name, consequence]) => [
    name,
    consequence,
  ]);
}

test.each([
  ["Kinds", Object.entries(UNSUPPORTED_KINDS)],
  ["Subresources", Object.entries(UNSUPPORTED_SUBRESOURCES)],
  [
    "Fields of a PersistentVolume's spec",
    UNSUPPORTED_VOLUME_FIELDS.map(({ path, consequence }) => [path, consequence]),
  ],
  ["Fields of a Service", UNSUPPORTED_SERVICE_FIELDS.map(({ path, consequence }) => [path, consequence])],
  ["Fields of a pod spec", UNSUPPORTED_POD_FIELDS.map(({ path, consequence }) => [path, consequence])],
])("the manual lists exactly the table's %s", (heading, rows) => {
  expect(rowsUnder(heading)).toEqual(rows);
});

test("no field is warned of twice", () => {
  const paths = UNSUPPORTED_POD_FIELDS.map(({ path }) => path);
  expect(paths).toEqual([...new Set(paths)]);
});

test("every kind in the table exists", () => {
  const kinds = BUILT_IN_KINDS.map(({ resource }) => resource.kind);
  expect(Object.keys(UNSUPPORTED_KINDS).filter((name) => !kinds.includes(name))).toEqual([]);
});

async function subjectsOfWarnings(kind, draft) {
  const warnings = new Set();
  await create(kind, draft, warnings);
  return [...warnings].map((warning) => warning.split(" ")[0]);
}

test.each([
  [{}, []],
  [{ hostNetwork: true, volumes: [{ name: "v" }], container: { ports: [{ containerPort: 80 }] } }, []],
  [
    { container: { ports: [{ containerPort: 80, hostPort: 80, protocol: "SCTP" }] } },
    ["spec.containers[*].ports[*].hostPort"],
  ],
  [{ volumes: [{ name: "v", nfs: { server: "s", path: "/" } }] }, ["spec.volumes[*]"]],
  [
    { container: { securityContext: { seLinuxOptions: { level: "s0" } } } },
    ["spec.securityContext.seLinuxOptions"],
  ],
])("a pod with %j is warned of %j", async (fields, subjects) => {
  expect(await subjectsOfWarnings(podKind, aPod(fields))).toEqual(subjects);
});

test("a workload is warned of its template", async () => {
  const template = aTemplate({ restartPolicy: "Never", hostUsers: false });
  expect(await subjectsOfWarnings(jobKind, { spec: { template } })).toEqual(["spec.template.spec.hostUsers"]);
});

test("an autoscaler is warned of the metrics that can't be read", async () => {
  const target = { type: "AverageValue", averageValue: "1" };
  const metrics = [
    { type: "Resource", resource: { name: "memory", target } },
    { type: "Pods", pods: { metric: { name: "requests" }, target } },
  ];
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
  const spec = { scaleTargetRef, maxReplicas: 2, metrics };
  expect(await subjectsOfWarnings(autoscalerKind, { spec })).toEqual(["spec.metrics[1]"]);
});
