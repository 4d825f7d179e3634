import fc from "fast-check";
import { BUILT_IN_KINDS } from "../../src/kinds/built-in";
import { mainPart, statusPart } from "../../src/rest/update";
import { POD_PARTS } from "../../src/kinds/pod/subresources";
import { STRUCTS, structOf } from "../../src/schema/table";
import { aPod, aTemplate, causesOf, cellsOf, create, update } from "./fixture";

const workload = { spec: { selector: { matchLabels: { app: "web" } }, template: aTemplate() } };
const job = { spec: { template: aTemplate({ restartPolicy: "Never" }) } };
const SAMPLES = {
  Pod: aPod(),
  PodTemplate: { template: aTemplate() },
  ReplicationController: { spec: { template: aTemplate() } },
  Deployment: workload,
  ReplicaSet: workload,
  StatefulSet: workload,
  DaemonSet: workload,
  Job: job,
  CronJob: { spec: { schedule: "@daily", jobTemplate: job } },
};
const WORDS = ["", "main", "cpu", "hugepages-0", "constructor", "__proto__"];
const SCALARS = {
  string: WORDS,
  boolean: [true, false],
  int32: [-1, 0, 1],
  int64: [-1, 0, 1],
  Quantity: ["0", "1n", "-1"],
  IntOrString: [0, "", "1%"],
};

const choiceLists = fc.noBias(fc.array(fc.nat(), { minLength: 64, maxLength: 64 }));

/** Sets one field somewhere below `object` to a value of its type, making the way there as needed. */
function mutate(object, struct, pick) {
  const [name, { type, shape, enum: words }] = pick(
    Object.entries(struct.fields).filter(([name]) => name !== "metadata"),
  );
  const scalar = () => pick(words ?? SCALARS[type] ?? [null]);
  if (shape === "map") object[name] = Object.fromEntries([[pick(WORDS), scalar()]]);
  else if (!STRUCTS[type]) object[name] = shape ? [scalar()] : scalar();
  else mutate(shape ? ((object[name] ??= [])[0] ??= {}) : (object[name] ??= {}), STRUCTS[type], pick);
}

describe.each(Object.entries(SAMPLES))("a %s", (name, sample) => {
  const kind = BUILT_IN_KINDS.find(({ resource }) => resource.kind === name);
  const parts = [
    mainPart(kind),
    ...(kind.status ? [statusPart(kind)] : []),
    ...(name === "Pod" ? POD_PARTS : []),
  ];

  test("is the same after it is sent back", async () => {
    const stored = await create(kind, sample);
    for (const part of parts) expect(await update(kind, stored, () => {}, part)).toEqual(stored);
  });

  test("with any well-typed fields is stored or refused, and never breaks the server", async () => {
    const old = await create(kind, sample);
    const printed = async (write) => cellsOf(kind, await write);
    const property = fc.asyncProperty(choiceLists, async ([...indexes]) => {
      const pick = (choices) => choices[indexes.pop() % choices.length];
      const draft = structuredClone(old);
      for (let count = 0; count < 4; count++) mutate(draft, structOf(kind.resource), pick);
      // causesOf lets anything but a refusal through.
      await causesOf(printed(create(kind, draft)));
      for (const part of parts)
        await causesOf(printed(update(kind, old, (copy) => Object.assign(copy, draft), part)));
    });
    await fc.assert(property, { seed: 1, numRuns: name === "Pod" ? 500 : 100, endOnFailure: true });
  });
});
