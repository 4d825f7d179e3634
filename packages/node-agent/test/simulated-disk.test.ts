import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "@reddwarf/testing";
import { openSimulated } from "../src/runtimes/simulated/runtime";

test("on a disk that takes no write, simulated containers end but don't start", async () => {
  const directory = scratchDirectory();
  const logger = { warn: jest.fn() };
  const runtime = await openSimulated({ directory, logger, signal: new AbortController().signal });
  const sandbox = await runtime.createSandbox({ uid: "pod" });
  const container = await sandbox.startContainer({ identity: { name: "first" } });

  mkdirSync(join(directory, "pod.json.new"));
  container.signal("SIGKILL");
  expect(await container.exited).toMatchObject({ code: 137 });
  expect(logger.warn).toHaveBeenCalledTimes(1);
  await expect(async () => sandbox.startContainer({ identity: { name: "second" } })).rejects.toThrow(
    "EISDIR",
  );

  rmSync(join(directory, "pod.json.new"), { recursive: true });
  await sandbox.halt();
  const [{ recovered }] = await runtime.recover();
  expect(recovered).toMatchObject([{ identity: { name: "first" }, exit: { code: 137 } }]);
  rmSync(directory, { recursive: true });
});
