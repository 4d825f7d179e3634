import { inKeyOrder } from "../../src/store/key-order";

test.each([0, 1, 4096, 4097, 20_001])("%d keys come out in order", async (count) => {
  const objects = Array.from({ length: count }, (_, at) => ({ key: `pods/a/${(at * 7919) % 100_003}` }));
  const sorted = await inKeyOrder(objects);
  expect(sorted.map(({ key }) => key).join()).toBe(
    objects
      .map(({ key }) => key)
      .sort()
      .join(),
  );
});
