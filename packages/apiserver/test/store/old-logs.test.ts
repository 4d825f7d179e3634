import {
  closeSync,
  fstatSync,
  linkSync,
  openSync,
  readdirSync,
  readlinkSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { scratchDirectory, until } from "@reddwarf/testing";
import { freeOldLogsGently } from "../../src/store/redis/old-logs";
import { logger } from "./fixture";

const BYTES = 20 * 2 ** 20;
const isOpen = (path) =>
  readdirSync("/proc/self/fd").some((fd) => {
    try {
      return readlinkSync(`/proc/self/fd/${fd}`).startsWith(path);
    } catch {
      return false;
    }
  });

test("a deleted log is freed in steps, but not one that is in use or has another name", async () => {
  const directory = scratchDirectory();
  const [deleted, linked, current] = [1, 2, 3].map((number) =>
    join(directory, `appendonly.aof.${number}.base.rdb`),
  );
  for (const path of [deleted, linked, current]) {
    writeFileSync(path, "");
    truncateSync(path, BYTES);
  }
  const stop = new AbortController();
  const running = freeOldLogsGently(directory, { logger, signal: stop.signal });
  await until(() => [deleted, linked, current].every(isOpen));

  const [copy, witness] = [join(directory, "copy"), openSync(deleted)];
  linkSync(linked, copy);
  for (const path of [linked, deleted]) rmSync(path);
  await until(() => fstatSync(witness).size <= BYTES / 5 && !isOpen(linked));
  closeSync(witness);
  stop.abort();
  await running;
  expect([copy, current].map((path) => statSync(path).size)).toEqual([BYTES, BYTES]);
  await until(() => !isOpen(directory));
  rmSync(directory, { recursive: true });
});
