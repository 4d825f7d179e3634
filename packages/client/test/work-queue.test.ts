import { StatusError } from "@reddwarf/core";
import { WorkQueue, workQueueFor } from "../src";

beforeEach(() => jest.useFakeTimers({ now: 0, doNotFake: ["queueMicrotask"] }));
afterEach(() => jest.useRealTimers());

/** A queue whose work takes 100 ms, and fails while `fails` says so. */
function aQueue({ concurrency = 2, fails = () => false } = {}) {
  const stopping = new AbortController();
  const [started, errors] = [[], []];
  const queue = new WorkQueue({
    concurrency,
    signal: stopping.signal,
    retry: { firstMs: 1000, maxMs: 4000 },
    onError: (key, error) => errors.push(`${key}: ${error.message}`),
    async work(key) {
      started.push(`${key}@${Date.now()}`);
      await new Promise((resolve) => setTimeout(resolve, 100));
      if (fails()) throw new Error("refused");
    },
  });
  return { queue, started, errors, stopping };
}

test("keys run in order, within the concurrency, and once however often they were added", async () => {
  const { queue, started } = aQueue();
  for (const key of "abacbd") queue.add(key);
  await jest.runAllTimersAsync();
  expect(started).toEqual(["a@0", "b@0", "c@100", "d@100"]);
});

test("a key added while it runs runs once more, afterwards and behind those that wait", async () => {
  const { queue, started } = aQueue({ concurrency: 1 });
  queue.add("a");
  await jest.advanceTimersByTimeAsync(50);
  for (const key of "aab") queue.add(key);
  await jest.runAllTimersAsync();
  expect(started).toEqual(["a@0", "b@100", "a@200"]);
});

test("a key never runs twice at once, even with a worker free", async () => {
  const { queue, started } = aQueue();
  queue.add("a");
  queue.addAfter("a", 50);
  await jest.runAllTimersAsync();
  expect(started).toEqual(["a@0", "a@100"]);
});

test("failures back off up to the limit, and a success starts afresh", async () => {
  const random = jest.spyOn(Math, "random").mockReturnValue(0);
  const outcomes = [true, true, true, true, false, true, false];
  const { queue, started, errors } = aQueue({ fails: () => outcomes.shift() });
  queue.add("a");
  await jest.runAllTimersAsync();
  queue.add("a");
  await jest.runAllTimersAsync();
  random.mockRestore();
  expect(started).toEqual(["a@0", "a@1100", "a@3200", "a@7300", "a@11400", "a@11500", "a@12600"]);
  expect(errors).toEqual(Array(5).fill("a: refused"));
});

test("of several delays the earliest holds, and a very long one does not fire at once", async () => {
  const { queue, started } = aQueue();
  for (const delayMs of [500, 200, 900]) queue.addAfter("a", delayMs);
  queue.addAfter("b", 2 ** 40);
  await jest.advanceTimersByTimeAsync(60_000);
  expect(started).toEqual(["a@200"]);
});

test("stopping waits for the work in progress, starts no more and leaves no timer", async () => {
  const { queue, started, errors, stopping } = aQueue({ concurrency: 1, fails: () => true });
  queue.add("a");
  queue.add("b");
  queue.addAfter("c", 5000);
  await jest.advanceTimersByTimeAsync(50);
  stopping.abort();
  const stoppedAt = queue.stopped.then(() => Date.now());
  await jest.runAllTimersAsync();
  expect([await stoppedAt, Date.now(), started, errors]).toEqual([100, 100, ["a@0"], []]);
});

test.each([
  ["a conflict", new StatusError(409, "Conflict", "behind"), ["debug", "debug"]],
  ["a refusal", new StatusError(403, "Forbidden", "no such account"), ["info", "warn"]],
  ["a fault", new Error("broken"), ["warn", "warn"]],
])("a controller logs %s at its level, at first and when it lasts", async (_name, error, wanted) => {
  const levels = [];
  const logger = Object.fromEntries(
    ["debug", "info", "warn"].map((level) => [level, () => levels.push(level)]),
  );
  const work = () => Promise.reject(error);
  workQueueFor({ name: "test", concurrency: 1, work }, { logger, signal: new AbortController().signal }).add(
    "a",
  );
  await jest.advanceTimersByTimeAsync(60_000);
  expect([levels[0], levels.at(-1)]).toEqual(wanted);
});
