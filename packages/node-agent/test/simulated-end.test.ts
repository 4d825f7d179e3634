import { simulatedEndOf } from "../src/pods/simulated-end";

const TIME = "reddwarf.io/simulated-run-time";
const CODE = "reddwarf.io/simulated-exit-code";
const ofJob = { ownerReferences: [{ kind: "Job", controller: true }] };
const endOf = (metadata, name = "main") =>
  simulatedEndOf({ metadata, spec: { restartPolicy: "Never", containers: [{ name: "main" }] } }, { name });

test.each([
  [{}, undefined],
  [ofJob, { afterMs: 1000, code: 0 }],
  [{ annotations: { "helm.sh/hook": "test" } }, { afterMs: 1000, code: 0 }],
  [{ ...ofJob, annotations: { [TIME]: "forever" } }, undefined],
  [{ annotations: { [TIME]: "2m", [CODE]: "3" } }, { afterMs: 120_000, code: 3 }],
])("a simulated pod with %j ends as %j", (metadata, end) => expect(endOf(metadata)).toEqual(end));

test("a sidecar runs until it is stopped", () => expect(endOf(ofJob, "sidecar")).toBeUndefined());

test.each([
  [TIME, "5"],
  [TIME, "25d"],
  [CODE, "256"],
  [CODE, "-1"],
])("%s can't be %s", (key, value) => expect(() => endOf({ annotations: { [key]: value } })).toThrow(key));
