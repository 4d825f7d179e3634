import { ConfigMaps } from "@reddwarf/core";
import { Feed } from "../src/feed";

test("a failure that repeats is logged once", async () => {
  const failures = ["refused", "refused", "refused", "forbidden"];
  const stopping = new AbortController();
  const logged = [];
  const sharedSocket = () => {
    if (failures.length === 0) stopping.abort();
    return Promise.reject(new Error(failures.shift()));
  };
  const logger = { warn: ({ error }) => logged.push(error) };
  await new Feed(ConfigMaps, {}, {}, { logger, meter: {}, signal: stopping.signal, sharedSocket }).run();
  expect(logged).toEqual(["Error: refused", "Error: forbidden"]);
});
