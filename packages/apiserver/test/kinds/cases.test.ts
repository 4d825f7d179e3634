// Each file in cases/ lists, for each sample, changes and what the server makes of them. A case has
//   set:     changes to the sample before it is created
//   status:  changes that are then sent to the status subresource, on top of the sample's status
//   update:  changes that are then sent as an update
// and, for its last step, the causes for which it is `refused`, or values that are `stored`, or its table `row`.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import {
  changed,
  create,
  kindOf,
  outcomeOf,
  readYaml,
  sample,
  update,
  updateStatus,
  valueAt,
} from "./samples";

async function run(name, steps) {
  const draft = changed(sample(name), steps.set);
  let writing = create(draft);
  if (steps.status) writing = updateStatus(await writing, { status: draft.status ?? {}, ...steps.status });
  if (steps.update) writing = update(await writing, steps.update);
  return outcomeOf(writing);
}

/** Two minutes after its creation. */
function rowOf(object) {
  const nowMs = Date.parse(object.metadata.creationTimestamp) + 120_000;
  return kindOf(object)
    .columns.map((column) => column.cell(object, nowMs))
    .join("|");
}

const samples = readdirSync(join(__dirname, "cases")).flatMap((file) =>
  Object.entries(readYaml(join("cases", file))),
);

describe.each(samples)("%s", (name, cases) => {
  test.each(Object.entries(cases))("%s", async (_title, { refused, stored, row, ...steps }) => {
    const { object, refused: causes } = await run(name, steps);
    expect(causes).toEqual(refused?.toSorted());
    for (const [path, value] of Object.entries(stored ?? {}))
      expect([path, valueAt(object, path)]).toEqual([path, value]);
    if (row) expect(rowOf(object)).toBe(row);
  });
});
