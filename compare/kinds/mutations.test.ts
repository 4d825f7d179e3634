// Valid objects with one field changed, offered as dry runs of a create and an update. The schema says which values a field can have.
// REDDWARF_SEED chooses the changes and REDDWARF_MUTATIONS their number for each sample.
import fc from "fast-check";
import { STRUCTS, structOf } from "../../packages/apiserver/src/schema/table";
import { changed, kindOf } from "../../packages/apiserver/test/kinds/samples";
import { withoutDeclared } from "../differences";
import { play } from "../harness/cases";
import { expectAgreement } from "../harness/essence";
import { SEED, useServers } from "../harness/servers";
import { create, edit, given, pathOf, type Step } from "../harness/steps";
import { FULL, unsettled } from "./samples";

const servers = useServers({ controllers: false });
const MUTATIONS = Number(process.env.REDDWARF_MUTATIONS ?? 40);

const SCALARS = {
  string: ["", "x", "Bad V", "../a", "/a.b", "a".repeat(70)],
  boolean: [true, false],
  int32: [-1, 0, 1, 3, 200_000],
  int64: [-1, 0, 1, 3, 200_000],
  Quantity: ["-1", "0", "1500u", "1Mi"],
  IntOrString: [-1, 0, 2, 70_000, "0%", "10%", "150%", "web", "5"],
  Time: ["2020-01-01T00:00:00Z"],
  MicroTime: ["2020-01-01T00:00:00.000002Z"],
  bytes: ["", "eA=="],
};
const RESOURCE_NAMES = ["cpu", "pods", "storage", "a.b/c", "hugepages-2Mi", "other", "bad k"];
const METADATA = ["labels", "annotations", "finalizers"];

function valuesFor({ type, shape, enum: words = [] }, current) {
  const items = [...words, ...(SCALARS[type] ?? [{}])];
  if (shape === "list")
    return [...items.map((item) => [item]), ...(current?.length ? [[...current, current[0]]] : [])];
  if (shape !== "map") return items;
  const keys = type === "Quantity" ? RESOURCE_NAMES : ["x", "bad k"];
  return keys.flatMap((key) => items.slice(0, 3).map((item) => ({ [key]: item })));
}

/** Every change of one field at or below `value`, as a path and its new value. */
function* changesTo(value, struct, prefix = "") {
  for (const [name, field] of Object.entries(struct?.fields ?? {})) {
    const [path, current] = [prefix + name, value[name]];
    const isLeftOut = prefix.endsWith("metadata.")
      ? !METADATA.includes(name)
      : /^(kind|apiVersion|status)$/.test(path);
    // Whether a privileged pod is admitted is a flag of the peer's.
    if (isLeftOut || name === "privileged") continue;
    for (const other of [...valuesFor(field, current), ...(current === undefined ? [] : [null])])
      yield [path, other];
    if (!current || field.shape === "map") continue;
    const below = field.shape
      ? current.map((item, index) => [item, `${path}.${index}.`])
      : [[current, `${path}.`]];
    for (const [item, itemPrefix] of below) yield* changesTo(item, STRUCTS[field.type], itemPrefix);
  }
}

/** Kubernetes drops the connection at an Indexed Job that has a successPolicy and no completions. */
const breaksPeer = (name, [path, value]) =>
  name === "indexedJob" && path === "spec.completions" && value === null;

describe.each(Object.entries(FULL))("%s", (name, object) => {
  const all = [...changesTo(object, structOf(kindOf(object).resource))].filter(
    (change) => !breaksPeer(name, change),
  );
  const size = Math.min(all.length, MUTATIONS);

  async function compareEach(verb: string, seed: number, scene: Step[], stepFor: (change: object) => Step) {
    const some = fc.shuffledSubarray(all, { minLength: size, maxLength: size });
    const [chosen] = fc.sample(some, { seed, numRuns: 1 });
    const { linesByAnswer } = await play(servers, [
      ...scene,
      ...chosen.map(([path, value]) => stepFor({ [path]: value })),
    ]);
    const report = chosen.flatMap(([path, value], index) => {
      const title = `${name}: ${path} = ${JSON.stringify(value)}`;
      const lines = withoutDeclared(`${title} ${verb}`, linesByAnswer[index]);
      return lines.length > 0 ? [title, ...lines] : [];
    });
    expectAgreement(report, `with seed ${SEED}`);
  }

  test("in a create", () =>
    compareEach("in a create", SEED, [], (change) => create(changed(object, change), "?dryRun=All")));

  test("in an update", () =>
    compareEach("in an update", -SEED, [given(object)], (change) =>
      unsettled(edit(`${pathOf(object)}?dryRun=All`, change)),
    ));
});
