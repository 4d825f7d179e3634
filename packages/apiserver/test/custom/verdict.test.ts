import { ConfigMaps } from "@reddwarf/core";
import { keepingVerdict, validateObject } from "../../src/rest/validate";

const refuse = () =>
  validateObject({ resource: ConfigMaps }, { metadata: { name: "!" } }, undefined, () => undefined);
const fail = () => {
  throw new Error("the cache may be behind");
};
const [first, second] = [{ revision: 1 }, { revision: 2 }];

test.each([
  ["is invalid, against the same version", refuse, first, 1],
  ["is invalid, against another version", refuse, second, 2],
  ["fails otherwise", fail, first, 2],
])("how often a write is planned that %s", async (_name, decide, next, runs) => {
  const plan = jest.fn(decide);
  const keeping = keepingVerdict(plan);
  for (const current of [first, next]) await expect(keeping(current)).rejects.toThrow();
  expect(plan).toHaveBeenCalledTimes(runs);
});
