import { isJsonObject } from "@reddwarf/core";
import { autoscalerV1Kind } from "../../src/kinds/autoscaling/v1";
import { eventsV1EventKind } from "../../src/kinds/events/event";
import { changed, create, kindOf, outcomeOf, sample, SAMPLES, update, updateStatus } from "./samples";

function* pathsIn(value, above = "") {
  if (!isJsonObject(value) && !Array.isArray(value)) return;
  for (const [key, inner] of Object.entries(value)) {
    if (key.includes(".")) continue;
    yield above + key;
    yield* pathsIn(inner, `${above}${key}.`);
  }
}

describe.each(Object.keys(SAMPLES))("%s", (name) => {
  const draft = sample(name);
  const kind = kindOf(draft);
  const { metadata, apiVersion, kind: kindName, ...body } = draft;

  test("sending it again changes nothing but who manages its fields", async () => {
    const created = await create(draft);
    expect(await update(created, {})).toBe(created);
    const unmanaged = (object) => changed(object, { "metadata.managedFields": null });
    expect(unmanaged(await update(created, body))).toEqual(unmanaged(created));
  });

  test("without any one field, it is refused with a cause or can be shown", async () => {
    const created = await create(draft);
    for (const path of pathsIn(body)) {
      const holed = changed(body, { [path]: null });
      const rewrite = path.startsWith("status") ? updateStatus : update;
      await expectAnswer(create({ ...holed, metadata, apiVersion, kind: kindName }));
      await expectAnswer(rewrite(created, holed));
    }
  });

  async function expectAnswer(writing) {
    const { object, refused } = await outcomeOf(writing);
    const answer = refused ?? kind.columns.map((column) => String(column.cell(object, Date.now())));
    expect(answer).not.toHaveLength(0);
    expect(answer.join()).not.toMatch(/undefined|null|NaN|\[object/);
  }
});

test.each([
  { name: "autoscaler", view: autoscalerV1Kind.viewOf },
  { name: "autoscalerV1", view: autoscalerV1Kind.viewOf },
  { name: "event", view: eventsV1EventKind.viewOf },
  { name: "newStyleEvent", view: eventsV1EventKind.viewOf },
])("$name loses nothing on its way through the other version", async ({ name, view }) => {
  const { status } = SAMPLES[name];
  const created = await create(sample(name));
  const served = status ? await updateStatus(created, { status }) : created;
  const stored = kindOf(served).viewOf?.toStored(served) ?? served;
  const back = view.toStored(view.fromStored(stored));
  // The older shape of a metric's status cannot leave its value out.
  expect(back).toMatchObject(stored);
  expect(back.spec).toEqual(stored.spec);
  expect(back.metadata).toEqual(stored.metadata);
});

test.each(["{", "7", '[{"type":7}]', '[{"type":"Pods","pods":{"targetAverageValue":"much"}}]'])(
  "autoscaling/v1 ignores the metrics annotation %s",
  async (text) => {
    const annotations = { "autoscaling.alpha.kubernetes.io/metrics": text };
    const created = await create(changed(sample("autoscalerV1"), { "metadata.annotations": annotations }));
    expect(created.metadata.annotations).toBeUndefined();
  },
);
