import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "@reddwarf/testing";
import { RotatingFile } from "../../src/audit/rotating-file";

let directory, path, file, counts;

beforeEach(async () => {
  directory = scratchDirectory();
  path = join(directory, "audit.log");
  counts = { written: 0, lost: 0 };
  const [onWritten, onLost] = ["written", "lost"].map((name) => (lines) => (counts[name] += lines));
  file = await RotatingFile.open({ path, bytesMax: 4, backups: 2, onWritten, onLost });
});
afterEach(() => rmSync(directory, { recursive: true }));

async function append(...lines) {
  for (const line of lines) file.append(line);
  await file.flushed();
}
const contents = () =>
  readdirSync(directory)
    .sort()
    .map((name) => readFileSync(join(directory, name), "utf8"));

test("keeps the newest lines, whole and in order, in files that only their owner reads", async () => {
  await append("a", "b", "c", "d", "too long", "e");
  expect(contents()).toEqual(["e\n", "too long\n", "c\nd\n"]);
  expect(counts).toEqual({ written: 6, lost: 0 });
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

(existsSync("/dev/full") ? test : test.skip)(
  "a full disk costs lines, until there is room again",
  async () => {
    rmSync(path);
    symlinkSync("/dev/full", path);
    await append("a", "b");
    rmSync(path);
    await append("c");
    expect(contents()).toEqual(["c\n"]);
    expect(counts).toEqual({ written: 1, lost: 2 });
  },
);

test("what waits for the disk is bounded", async () => {
  await append(...Array.from({ length: 20 }, () => "x".repeat(2 ** 20)));
  expect(counts).toEqual({ written: 17, lost: 3 });
});
