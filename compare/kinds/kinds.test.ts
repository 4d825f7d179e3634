import { readdirSync } from "node:fs";
import { join } from "node:path";
import { changed, kindOf, readYaml } from "../../packages/apiserver/test/kinds/samples";
import { BUILT_IN_KINDS } from "../../packages/apiserver/src/kinds/built-in";
import { type Cases, compare } from "../harness/cases";
import { definition } from "../harness/custom";
import { TABLE } from "../harness/objects";
import { useServers } from "../harness/servers";
import { apply, create, edit, get, given, merge, only, pathOf, remove } from "../harness/steps";
import { FULL, inOurNamespace, MINIMAL, unsettled } from "./samples";

const servers = useServers({ controllers: false });
const CASES = join(__dirname, "../../packages/apiserver/test/kinds/cases");

test("every kind has a sample", () => {
  // A CRD has its cases in custom-definitions.test.ts.
  const sampled = new Set(
    [definition(), ...MINIMAL.map(({ object }) => object), ...Object.values(FULL)].map(kindOf),
  );
  expect(BUILT_IN_KINDS.filter((kind) => !sampled.has(kind)).map(({ resource }) => resource)).toEqual([]);
});

const each = (changes: object[] = [], title: string, steps): Cases =>
  Object.fromEntries(changes.map((change) => [`${title} ${JSON.stringify(change)}`, steps(change)]));

function scaleCases(object): Cases {
  const scale = `${pathOf(object)}/scale`;
  const scaled = (step) => [given(object), only(["kind", "metadata.name", "spec", "status.selector"], step)];
  return {
    "200 its scale": scaled(get(scale)),
    "200 is scaled": [...scaled(edit(scale, { "spec.replicas": 0 })), unsettled(get(pathOf(object)))],
    "422 is scaled below zero": scaled(merge(scale, { spec: { replicas: -1 } })),
    "409 is scaled at an old version": scaled(merge(scale, { metadata: { resourceVersion: "1" } })),
  };
}

for (const { object, accepted, refused, updates, frozen } of MINIMAL) {
  const path = pathOf(object);
  const offer = (change) => create(changed(object, change), "?dryRun=All");
  const update = (change) => [given(object), unsettled(edit(path, change))];
  const { status, scaleSelector } = kindOf(object);
  const label = { metadata: { labels: { a: "b" }, annotations: { a: "b" } } };
  compare(servers, ["a minimal", object.apiVersion, object.kind].filter(Boolean).join(" "), {
    "201 gets its defaults": create(object),
    "201 is applied": apply("ann", object),
    "200 is deleted": [given(object), only(["kind"], remove(`${path}?propagationPolicy=Background`))],
    ...(status && {
      "200 has metadata sent to its status": [
        given(changed(object, { "metadata.annotations.z": "z" })),
        unsettled(merge(`${path}/status`, label)),
      ],
    }),
    ...each(accepted, "201 with", offer),
    ...each(refused, "422 with", offer),
    ...each(updates, "200 updated to", update),
    ...each(frozen, "422 updated to", update),
    ...(scaleSelector && scaleCases(object)),
  });
}

for (const [name, object] of Object.entries(FULL)) {
  const path = pathOf(object);
  const setStatus = edit(`${path}/status`, { status: object.status });
  // Where a controller is at work, the cells change from one moment to the next.
  const isBusy =
    /^(deployment|daemonSet|.*[cC]laim|.*Volume|disruptionBudget|resourceQuota|autoscaler.*)$/.test(name);
  const table = isBusy
    ? only(["columnDefinitions"], get(path, TABLE))
    : get(`${path}?includeObject=None`, TABLE);
  compare(servers, `the sample ${name}`, {
    "201 is stored": create(object),
    "200 is printed": [given(object), table],
    ...(object.status && { "200 takes its status": [given(object), only(["status"], setStatus)] }),
  });
}

/** Kubernetes' controller soon marks a claim as lost whose status says that it is bound. */
const racesWithBinder = (name, { status, update }) => name === "populatedClaim" && status && update;

// The ordinary tests' expectations, put to Kubernetes. packages/apiserver/test/kinds/cases.test.ts explains them.
for (const [name, cases] of readdirSync(CASES).flatMap((file) =>
  Object.entries(readYaml(join("cases", file))),
)) {
  const rows = Object.entries(inOurNamespace(cases))
    .filter(([, steps]) => !racesWithBinder(name, steps))
    .map(([title, { set, status, update, refused }]) => {
      const draft = changed(FULL[name], set);
      const path = pathOf(draft);
      const steps = [create(draft)];
      if (status)
        steps.push(only(["status"], edit(`${path}/status`, { status: draft.status ?? {}, ...status })));
      if (update) steps.push(unsettled(edit(path, update)));
      return [`${refused ? 422 : steps.length > 1 ? 200 : 201} ${title}`, steps];
    });
  compare(servers, name, Object.fromEntries(rows));
}
