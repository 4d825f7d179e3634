import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describeWith, Program, scratchDirectory } from "@reddwarf/testing";
import fc from "fast-check";
import { completeWrite, snapshot, writeAtomically } from "../../src/volumes/atomic-directory";
import { removeTree } from "../../src/volumes/files";
import { mountTmpfs } from "../../src/volumes/host-mounts";
import { ensureHostPath } from "../../src/volumes/host-path";
import { Storage } from "../../src/volumes/storage";
import { mountSubPath, openBeneath } from "../../src/volumes/sub-path";
import { quiet } from "../test-node";

let scratch, volume, outside;
beforeEach(() => {
  scratch = fs.realpathSync(scratchDirectory());
  [volume, outside] = ["volume", "outside"].map((name) => join(scratch, name));
  for (const path of [volume, outside]) fs.mkdirSync(path);
  fs.writeFileSync(join(outside, "precious"), "");
});
afterEach(async () => {
  const left = fs.readdirSync(outside);
  await removeTree(scratch);
  expect(left).toEqual(["precious"]);
});

const filesOf = (texts) =>
  Object.entries(texts).map(([path, text]) => ({ path, content: Buffer.from(text), mode: 0o644 }));
const read = (...names) => fs.readFileSync(join(...names), "utf8");
const generation = () => fs.readlinkSync(join(volume, "..data"));

describe("an atomic directory", () => {
  test("has just the last files written, whatever came before", () => {
    const texts = fc.dictionary(
      fc.constantFrom("a", ".b", "c/d", "c/e/f", "g/h"),
      fc.constantFrom("", "1", "2"),
    );
    const property = fc.property(texts, (want) => {
      writeAtomically(volume, filesOf(want));
      const names = new Set(Object.keys(want).map((path) => path.split("/")[0]));
      expect(fs.readdirSync(volume).sort()).toEqual(["..data", generation(), ...names].sort());
      for (const [path, text] of Object.entries(want)) expect(read(volume, path)).toBe(text);
    });
    fc.assert(property, { seed: 1 });
  });

  test("is left alone when nothing has changed", () => {
    writeAtomically(volume, filesOf({ a: "1", "b/c": "2" }));
    const before = generation();
    writeAtomically(volume, filesOf({ a: "1", "b/c": "2" }));
    expect(generation()).toBe(before);
  });

  test.each([
    { "../outside/x": "" },
    { "a/../../x": "" },
    { "./..data": "" },
    { "/x": "" },
    { b: "", "b/c": "" },
  ])("keeps its files when %j is refused", (texts) => {
    writeAtomically(volume, filesOf({ a: "1" }));
    const before = fs.readdirSync(volume);
    expect(() => writeAtomically(volume, filesOf(texts))).toThrow();
    expect(fs.readdirSync(volume)).toEqual(before);
  });

  test("is mended after a write that was cut short", () => {
    fs.mkdirSync(join(volume, "..half"));
    expect(completeWrite(volume)).toBe(false);
    writeAtomically(volume, filesOf({ a: "1" }));
    fs.renameSync(join(volume, "a"), join(volume, "stale"));
    fs.symlinkSync("..half", join(volume, "..half.link"));
    expect(completeWrite(volume)).toBe(true);
    expect(fs.readdirSync(volume).sort()).toEqual(["..data", generation(), "a"].sort());
  });

  test("leaves a snapshot of a directory whole when it changes", () => {
    writeAtomically(volume, filesOf({ "a/b/c": "1" }));
    snapshot(volume, "a", join(scratch, "copy"));
    writeAtomically(volume, []);
    expect(read(scratch, "copy/b/c")).toBe("1");
  });
});

test("removal follows no link, and copes with any name, mode and depth", async () => {
  fs.symlinkSync(outside, join(volume, "link"));
  const script = `const fs = require("fs");
    if (process.platform === "linux") fs.writeFileSync(Buffer.from([0xff]), "");
    fs.mkdirSync("locked/inner", { recursive: true });
    fs.chmodSync("locked", 0);
    for (let depth = 0; depth < 50; depth++) process.chdir(fs.mkdtempSync("d".repeat(200)));`;
  execFileSync(process.execPath, ["-e", script], { cwd: volume });
  await removeTree(volume);
  expect(fs.existsSync(volume)).toBe(false);
});

test("a hostPath is created only where its type says so", () => {
  const path = join(volume, "new");
  expect(() => ensureHostPath({ path, type: "Directory" })).toThrow("is not a directory");
  expect(() => ensureHostPath({ path: join(path, "file"), type: "FileOrCreate" })).toThrow("ENOENT");
  ensureHostPath({ path, type: "FileOrCreate" });
  expect(read(path)).toBe("");
  expect(() => ensureHostPath({ path, type: "Socket" })).toThrow("is not a socket");
});

(process.platform === "linux" ? describe : describe.skip)("on Linux", () => {
  function opened(path) {
    const descriptor = openBeneath(volume, path);
    const name = fs.readlinkSync(`/proc/self/fd/${descriptor}`);
    fs.closeSync(descriptor);
    return name;
  }

  test("a subPath follows links that stay inside, and makes directories with the volume's mode", () => {
    fs.chmodSync(volume, 0o777);
    fs.mkdirSync(join(volume, "a"));
    fs.symlinkSync("../absolute", join(volume, "a/relative"));
    fs.symlinkSync(join(volume, "b"), join(volume, "absolute"));
    expect(opened("a/relative/new")).toBe(join(volume, "b/new"));
    expect(fs.statSync(join(volume, "b/new")).mode & 0o777).toBe(0o777);
  });

  test.each([
    ["../outside", "reaches outside"],
    ["a/../../outside", "reaches outside"],
    ["OUTSIDE", "reaches outside"],
    ["OUTSIDE/missing", "reaches outside"],
    ["link", "too many links"],
  ])("a subPath through a link to %s is refused", (target, message) => {
    fs.symlinkSync(target.replace("OUTSIDE", outside), join(volume, "link"));
    for (const path of ["link", "link/new"]) expect(() => opened(path)).toThrow(message);
  });

  test("a subPath stays inside while a link is swapped in and out", async () => {
    const script = `const fs = require("fs");
      process.chdir(process.argv[1]);
      fs.mkdirSync("directory");
      fs.symlinkSync("../outside", "link");
      console.log("swapping");
      for (;;) for (const name of ["directory", "link"]) try {
        fs.renameSync(name, "path");
        fs.renameSync("path", name);
      } catch { fs.renameSync("path", fs.mkdtempSync("made")); }`;
    const swapper = new Program([process.execPath, "-e", script, volume]);
    await swapper.printed(/swapping/);
    const results = [];
    let refusals = 0;
    for (const deadline = Date.now() + 20_000; refusals < 50 && Date.now() < deadline;) {
      try {
        results.push(opened("path/new"));
      } catch (error) {
        if (/reaches outside/.test(error.message)) refusals++;
      }
    }
    await swapper.stop("SIGKILL");
    expect(refusals).toBeGreaterThan(0);
    expect(results.filter((path) => !path.startsWith(`${volume}/`))).toEqual([]);
  });

  test("without mounts, memory is borrowed from a tmpfs until the last pod has gone", async () => {
    const storage = new Storage(volume, false, quiet);
    // As after a restart of the host.
    fs.symlinkSync(join(scratch, "gone"), join(volume, "memory"));
    await Promise.all([storage.claimMemory("a"), storage.claimMemory("b")]);
    const borrowed = fs.readlinkSync(join(volume, "memory"));
    expect(fs.statSync(borrowed).mode & 0o777).toBe(0o700);
    await storage.releaseAllBut(new Set(["b"]));
    expect(fs.readdirSync(borrowed)).toEqual(["b"]);
    await storage.release("b");
    expect([fs.existsSync(borrowed), fs.readdirSync(volume)]).toEqual([false, []]);
  });
});

describeWith(["root", "unshare"], "with mounts", () => {
  test("removal detaches a mount of the same file system, and leaves its files", async () => {
    fs.mkdirSync(join(volume, "deep"));
    await mountSubPath(scratch, "outside", join(volume, "deep/directory"));
    await mountSubPath(scratch, "outside/precious", join(volume, "file"));
    expect(fs.readdirSync(join(volume, "deep/directory"))).toEqual(["precious"]);
    await removeTree(volume);
    expect(fs.existsSync(volume)).toBe(false);
  });

  test("an update that doesn't fit leaves the old files", async () => {
    await mountTmpfs(volume, 64 * 1024);
    writeAtomically(volume, filesOf({ a: "1" }));
    expect(() => writeAtomically(volume, filesOf({ a: "2", b: "x".repeat(2 ** 20) }))).toThrow("ENOSPC");
    expect([read(volume, "a"), fs.readdirSync(volume).length]).toEqual(["1", 3]);
  });
});
