import { SchedulingClasses } from "@reddwarf/client";
import { matchesNodeTerm, StatusError } from "@reddwarf/core";
import { until } from "@reddwarf/testing";
import fc from "fast-check";
import { CLASS_ANNOTATION } from "../src/classes/annotation";
import { store } from "../src/classes/check";
import { Classes } from "../src/classes/classes";
import { withRules } from "../src/classes/rules";
import { followClasses } from "../src/classes/source";
import { aPod } from "./fixtures";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const classOf = (spec) => ({ metadata: { name: "c" }, spec });
const pod = aPod({ nodeSelector: { disk: "slow" } });
pod.metadata.annotations = { [CLASS_ANNOTATION]: "c" };

test("a node meets the joined affinity just when it meets both the pod's and the class's", () => {
  const key = fc.constantFrom("a", "b", "c");
  const expression = fc.record({ key, operator: fc.constantFrom("Exists", "DoesNotExist") });
  const terms = fc.array(fc.record({ matchExpressions: fc.array(expression, { maxLength: 2 }) }), {
    maxLength: 3,
  });
  const affinity = terms.map((nodeSelectorTerms) => ({
    nodeAffinity: { [REQUIRED]: { nodeSelectorTerms } },
  }));
  const property = fc.property(
    affinity,
    affinity,
    fc.dictionary(key, fc.constant("")),
    (own, added, labels) => {
      const meets = ({ nodeAffinity }) =>
        nodeAffinity[REQUIRED].nodeSelectorTerms.some((term) => matchesNodeTerm(term, { name: "n", labels }));
      const { spec } = withRules(aPod({ affinity: own }), { affinity: added });
      expect(meets(spec.affinity)).toBe(meets(own) && meets(added));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a class never tolerates NoExecute", () => {
  const { spec } = withRules(pod, { tolerations: [{ key: "a" }, { key: "b", effect: "NoExecute" }] });
  expect(spec.tolerations.map(({ key, effect }) => key + effect)).toEqual([
    "aNoSchedule",
    "aPreferNoSchedule",
  ]);
});

test.each([
  [{ tolerations: "all" }, "is malformed: spec.tolerations"],
  [null, "is malformed: spec"],
  [{ affinity: { nodeAffinity: { [REQUIRED]: {} } } }, "is malformed: spec.affinity"],
  [{ nodeSelector: { disk: "fast" } }, "disk=fast, and the pod those with disk=slow"],
  [{ extenders: ["http://other"] }, "names the extender http://other, which is not"],
])("the class %j leaves its pod waiting", (spec, problem) => {
  const classes = new Classes(["http://known"]);
  store(classes, { type: "ADDED", object: classOf(spec) });
  expect(classes.apply(pod).problem).toContain(problem);
});

test("a CRD that is installed later, in another group, is taken up", async () => {
  let isInstalled = false;
  const list = async () => isInstalled || Promise.reject(StatusError.from({ code: 404 }));
  const subscribe = (subscriber) => subscriber({ type: "ADDED", object: classOf({}) });
  const watch = jest.fn(() => ({ cache: { size: 1 }, subscribe }));
  const context = {
    client: { list },
    watchSet: { watch },
    logger: { info() {} },
    signal: new AbortController().signal,
  };
  const classes = new Classes();
  await followClasses(context, classes, "acme.example");
  expect(classes.apply(pod).problem).toContain("the CRD schedulingclasses.acme.example is not installed");
  isInstalled = true;
  await until(() => classes.apply(pod).problem === undefined);
  expect(watch).toHaveBeenCalledWith({ ...SchedulingClasses, group: "acme.example" });
});
