import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "@reddwarf/testing";
import { holderOf, shareLock, takeLock } from "../src/lock";
import { socketPath } from "../src/unix-socket";

const scratch = scratchDirectory();
afterAll(() => rmSync(scratch, { recursive: true }));

describe.each([1, 120])("in a directory whose name has %i letters", (length) => {
  const directory = join(scratch, "d".repeat(length));
  const lock = { directory, name: "test" };
  beforeAll(() => mkdirSync(directory));
  afterEach(() => expect(readdirSync(directory)).toEqual([]));

  test("exactly one of many that come together gets a lock whose holder was killed", async () => {
    const die = 'require("net").createServer().listen(process.argv[1], () => process.kill(process.pid, 9))';
    const socket = await socketPath(directory, ".0123456789ab.sock");
    expect(spawnSync(process.execPath, ["-e", die, socket]).signal).toBe("SIGKILL");
    writeFileSync(join(directory, ".test.sole.0123456789ab"), "");

    const winners = (await Promise.all(Array.from({ length: 8 }, () => takeLock(lock)))).filter(Boolean);
    expect(winners).toHaveLength(1);
    expect(await holderOf(lock)).toBeDefined();
    winners[0]();
    expect(await holderOf(lock)).toBeUndefined();
  });

  test("is shared or taken, never both, and apart from locks of other names", async () => {
    const other = await takeLock({ directory, name: "other" });
    for (const release of await Promise.all([shareLock(lock), shareLock(lock)])) {
      expect(await takeLock(lock)).toBeUndefined();
      release();
    }
    const release = await takeLock(lock);
    expect(await shareLock(lock)).toBeUndefined();
    release();
    other();
  });
});
