import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { scratchDirectory } from "@reddwarf/testing";
import fc from "fast-check";
import { readLog } from "../src/logs/read-log";

const directory = scratchDirectory();
const logPath = join(directory, "log");
afterAll(() => rmSync(directory, { recursive: true }));

const at = (second) => `2030-01-01T00:00:0${second}.000000000`;
const read = (options) =>
  text(readLog({ logPath, exited: Promise.resolve() }, options, new AbortController().signal));

test.each([
  [{}, "one\n\ntwo halves\nopen"],
  [{ follow: true }, "one\n\ntwo halves\nopen"],
  [{ tailLines: 0 }, ""],
  [{ tailLines: 2 }, "two halves\nopen"],
  [{ limitBytes: 2 }, "on"],
  [{ sinceMs: Date.parse(`${at(3)}Z`), timestamps: true }, `${at(3)}Z two halves\n${at(5)}Z open`],
])("reads with %j", async (options, want) => {
  const records = ["stdout F one", "stderr F ", "stdout P two ", "stdout F halves", "stdout P open"];
  writeFileSync(
    logPath,
    `damage\n${records.map((record, index) => `${at(index + 1)}+00:00 ${record}\n`).join("")}${at(6)} std`,
  );
  expect(await read(options)).toBe(want);
});

test("the tail is the last lines, however they are cut into records and chunks", async () => {
  const lines = fc.array(fc.array(fc.nat(16_000), { minLength: 1, maxLength: 4 }), { maxLength: 30 });
  const check = async (lengths, tailLines) => {
    const parts = lengths.map((line, index) => line.map((length) => String(index % 10).repeat(length)));
    const records = parts.flatMap((line) =>
      line.map((part, index) => `${at(1)}Z stdout ${index === line.length - 1 ? "F" : "P"} ${part}\n`),
    );
    writeFileSync(logPath, records.join(""));
    const want = parts.slice(Math.max(parts.length - tailLines, 0)).map((line) => `${line.join("")}\n`);
    return (await read({ tailLines })) === want.join("");
  };
  await fc.assert(fc.asyncProperty(lines, fc.nat(12), check), { seed: 1, numRuns: 60 });
});
