import { closeSync, constants, openSync, readSync, rmSync } from "node:fs";
import { join } from "node:path";
import { run, scratchDirectory } from "@reddwarf/testing";
import { resizeConsole } from "../../src/runtimes/runc/console";

test("a conmon that is slow to read finds only the last size", async () => {
  const bundle = scratchDirectory();
  await run(["mkfifo", join(bundle, "winsz")]);
  const pipe = openSync(join(bundle, "winsz"), constants.O_RDWR | constants.O_NONBLOCK);
  resizeConsole(bundle, { rows: 41, columns: 121 });
  resizeConsole(bundle, { rows: 40, columns: 120 });
  const buffer = Buffer.alloc(100);
  const waiting = buffer.toString("latin1", 0, readSync(pipe, buffer));
  closeSync(pipe);
  rmSync(bundle, { recursive: true });
  expect(waiting).toBe("40 120\n");
});
