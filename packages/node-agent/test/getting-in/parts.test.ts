import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { constants, createDeflate, deflateSync } from "node:zlib";
import { scratchDirectory } from "@reddwarf/testing";
import fc from "fast-check";
import { parsePs } from "../../src/runtimes/process/usage";
import { Cgroups } from "../../src/runtimes/runc/cgroups";
import { cgroupUsage } from "../../src/runtimes/runc/usage";
import { encodeFrame, FrameReader } from "../../src/streams/spdy/frames";
import { DICTIONARY, HeaderCodec } from "../../src/streams/spdy/headers";
import { onTerminalSize } from "../../src/streams/terminal-sizes";
import { headerBlock } from "./wire";

const seeded = { seed: 1, numRuns: 100 };

test("the dictionary has the Adler-32 that SPDY/3 clients name", () => {
  expect(deflateSync("", { dictionary: DICTIONARY }).toString("hex", 2, 6)).toBe("e3c6a7c2");
});

test("header blocks that refer back to earlier ones are read, far past zlib's window", async () => {
  const [deflate, codec] = [createDeflate({ dictionary: DICTIONARY }), new HeaderCodec()];
  for (let id = 0; id < 200; id++) {
    const headers = { streamtype: "data", requestid: String(id), filler: `${id % 37} x`.repeat(100) };
    deflate.write(headerBlock(headers));
    await new Promise((resolve) => deflate.flush(constants.Z_SYNC_FLUSH, resolve));
    expect(Object.fromEntries(codec.decode(deflate.read()))).toEqual(headers);
  }
});

test("frames are read the same however the bytes are cut", () => {
  const common = { flags: fc.nat(255), payload: fc.uint8Array().map((bytes) => Buffer.from(bytes)) };
  const frame = fc.oneof(
    fc.record({ kind: fc.constant("data"), streamId: fc.nat(2 ** 31 - 1), ...common }),
    fc.record({ kind: fc.constant("control"), type: fc.nat(65_535), ...common }),
  );
  const property = fc.property(fc.array(frame), fc.integer({ min: 1, max: 40 }), (frames, step) => {
    const [bytes, reader, read] = [Buffer.concat(frames.map(encodeFrame)), new FrameReader(), []];
    for (let at = 0; at < bytes.length; at += step) read.push(...reader.read(bytes.subarray(at, at + step)));
    expect(read).toEqual(frames);
  });
  fc.assert(property, seeded);
});

test.each([
  [['{"Width":80,"Height":24}\n'], ["80x24"]],
  [
    ['{"width":1,"height":2}{"Width":3,', '"Height":4}'],
    ["1x2", "3x4"],
  ],
  [['{"Width":1,"Height":2}{"Width":3,"Height":4}'], ["3x4"]],
  [["}", "{}", '{"Width":"80; id","Height":1}', '{"Width":0,"Height":0}', '{"Width":1e9,"Height":1.5}'], []],
])("the terminal sizes in %j", (chunks, expected) => {
  const [stream, sizes] = [new PassThrough(), []];
  onTerminalSize(stream, ({ columns, rows }) => sizes.push(`${columns}x${rows}`));
  for (const chunk of chunks) stream.emit("data", Buffer.from(chunk));
  expect(sizes).toEqual(expected);
});

test("usage is read from the files of cgroup v2", async () => {
  const root = scratchDirectory();
  const directory = join(root, "owner", "pod", "container");
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, "cpu.stat"), "usage_usec 1500\nuser_usec 1000\n");
  writeFileSync(join(directory, "memory.current"), "9000\n");
  writeFileSync(join(directory, "memory.stat"), "anon 5000\ninactive_anon 7\ninactive_file 2000\n");
  const cgroups = new Cgroups(`cgroup2 ${root} cgroup2 rw 0 0`, "owner", root);
  expect(await cgroupUsage(cgroups, "pod", "container")).toEqual({ cpuNanos: 1_500_000, memoryBytes: 7000 });
  rmSync(root, { recursive: true });
});

test("usage is read from the output of ps", () => {
  expect(parsePs("   7  100  1:02.50\n  81    2 2-01:00:03\n")).toEqual([
    { group: 7, memoryBytes: 102_400, cpuNanos: 62.5e9 },
    { group: 81, memoryBytes: 2048, cpuNanos: 176_403e9 },
  ]);
});
