import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { buildImage, buildLayer, describeWith, packTar } from "@reddwarf/testing";
import fc from "fast-check";
import { decompress } from "../../src/images/layer/tar";
import { contentsOf, flattened, imageOf, importImage, never, openStore, scratch, treeOf } from "./fixtures";

const symlink = (name, linkname) => ({ name, type: "symlink", linkname });
const hardLink = (name, linkname) => ({ name, type: "link", linkname });

async function unpacked(...layers) {
  const { store } = await openStore();
  const image = await importImage(store, await imageOf(...layers));
  return { image, root: await flattened(store, image) };
}

function permutations(items) {
  if (items.length < 2) return [items];
  return items.flatMap((item, at) => permutations(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));
}

const CASES = [
  ...permutations(["a/new", "a/.wh..wh..opq", ".wh.c"]).map((upper) => ({
    name: `removals in the order ${upper.join(" ")}`,
    layers: [["a/b/old", "c"], upper],
    want: { a: "/", "a/new": "a/new" },
  })),
  ...permutations(["a/b/new", ".wh.a"]).map((upper) => ({
    name: `a directory made anew in the order ${upper.join(" ")}`,
    layers: [["a/b/old", "a/old"], upper],
    want: { a: "/", "a/b": "/", "a/b/new": "a/b/new" },
  })),
  {
    name: "a whiteout after its own layer's file",
    layers: [["x"], ["a", ".wh.a"]],
    want: { a: "a", x: "x" },
  },
  { name: "whiteouts of nothing", layers: [["d/.wh.a", "d/.wh..", "d/.wh...", "d/.wh."]], want: { d: "/" } },
  {
    name: "an opaque root",
    layers: [
      ["a", "b/c"],
      [".wh..wh..opq", "d"],
    ],
    want: { d: "d" },
  },
  {
    name: "a directory that comes back",
    layers: [["a/old"], [".wh.a"], ["a/new"]],
    want: { a: "/", "a/new": "a/new" },
  },
  {
    name: "kinds that change",
    layers: [
      ["a/old", "b"],
      ["a", "b/"],
    ],
    want: { a: "a", b: "/" },
  },
  { name: "a name given twice", layers: [["a/old"], ["a/x", "a", "a/"]], want: { a: "/" } },
  {
    name: "a device over a file",
    layers: [["a", "b"], [{ name: "a", type: "block-device", devmajor: 8 }]],
    want: { b: "b" },
  },
  { name: "the same layer twice", layers: [["a"], [".wh.a"], ["a"]], want: { a: "a" } },
  {
    name: "a path through a lower symlink",
    layers: [["usr/bin/", symlink("bin", "usr/bin")], ["bin/tool"]],
    want: { bin: "-> usr/bin", usr: "/", "usr/bin": "/", "usr/bin/tool": "bin/tool" },
  },
  { name: "a hard link to a lower file", layers: [["a"], [hardLink("b", "a")], [".wh.a"]], want: { b: "a" } },
  {
    name: "long and foreign names",
    layers: [["./ä $(x)", "n".repeat(200)]],
    want: { "ä $(x)": "./ä $(x)", ["n".repeat(200)]: "n".repeat(200) },
  },
];

test.each(CASES)("flattens $name", async ({ layers, want }) => {
  expect(treeOf((await unpacked(...layers)).root)).toEqual(want);
});

describeWith(["root", "unshare"], "overlayfs", () => {
  /** A copy of what the kernel shows, made in a mount namespace that ends with the command. */
  function mounted({ layers }) {
    const directory = scratch();
    for (const name of ["empty", "mount"]) mkdirSync(join(directory, name));
    const script = 'mount -t overlay -o "lowerdir=$1:empty" overlay mount && cp -a mount copy';
    execFileSync("unshare", ["--mount", "sh", "-c", script, "sh", layers.toReversed().join(":")], {
      cwd: directory,
    });
    return join(directory, "copy");
  }

  test.each(CASES)("shows $name", async ({ layers, want }) => {
    expect(treeOf(mounted((await unpacked(...layers)).image))).toEqual(want);
  });

  test("and a flat copy keep owners, modes, times and hard links", async () => {
    const mtime = new Date("2001-02-03");
    const owned = { uid: 7, gid: 8, mtime };
    const { image, root } = await unpacked(
      [
        { name: "d/", mode: 0o1570, ...owned },
        { name: "d/su", mode: 0o6755, ...owned },
        hardLink("d/twin", "d/su"),
      ],
      [
        { ...symlink("d/link", "su"), ...owned },
        { name: "big", pax: { uid: "3000000" } },
      ],
    );
    for (const directory of [root, mounted(image)]) {
      const status = (path) => lstatSync(join(directory, path));
      const attributes = { uid: 7, gid: 8, mtimeMs: mtime.getTime() };
      expect(status("d")).toMatchObject({ mode: 0o41570, ...attributes });
      expect(status("d/su")).toMatchObject({ mode: 0o106755, ino: status("d/twin").ino, ...attributes });
      expect(status("d/link")).toMatchObject(attributes);
      expect(status("big").uid).toBe(3_000_000);
      expect(status(".").mode).toBe(0o40755);
    }
  });
});

describe("a layer stays inside its root", () => {
  let outside;
  beforeEach(() => writeFileSync(join((outside = scratch()), "keep"), "kept", { mode: 0o600 }));
  afterEach(() => {
    expect(treeOf(outside)).toEqual({ keep: "kept" });
    expect(lstatSync(join(outside, "keep"))).toMatchObject({ nlink: 1, mode: 0o100600 });
    expect(lstatSync(outside).mode).toBe(0o40700);
  });
  const up = "../".repeat(20);

  test.each([
    ["an absolute name", () => [[`${outside}/new`]]],
    ["an absolute symlink", () => [[symlink("s", outside), "s/new"]]],
    ["a symlink that climbs", () => [[symlink("s", up + outside), "s/new"]]],
    ["a lower layer's symlink", () => [[symlink("s", outside)], ["s/new", "s/.wh.keep", "s/.wh..wh..opq"]]],
    ["a hard link to a symlink", () => [[symlink("s", outside), hardLink("h", "s"), "h/new"]]],
    [
      "a directory turned into a symlink",
      () => [[{ name: "s/", mode: 0o777 }, symlink("s", outside), "s/new"]],
    ],
    ["a file over a symlink", () => [[symlink("s", `${outside}/keep`), "s", `${outside}/new`]]],
  ])("with %s", async (_, layers) => {
    expect(readdirSync(join((await unpacked(...layers())).root, outside))).toEqual(["new"]);
  });

  test.each([
    ["reaches outside the image's root", () => [`${up}${outside}/new`]],
    ["reaches outside the image's root", () => [hardLink("h", `${up}${outside}/keep`)]],
    ["which is no file in the image", () => [hardLink("h", `${outside}/keep`)]],
    ["which is no file in the image", () => [symlink("s", outside), hardLink("h", "s/keep")]],
    ["the root must be a directory", () => [symlink(".", outside)]],
    ["a loop of symlinks", () => [symlink("a", "b"), symlink("b", "a"), "a/new"]],
    ["one of its parents is a file", () => ["a", "a/new"]],
  ])("or is refused: %s", async (problem, files) => {
    const { store, dataDir } = await openStore();
    await expect(importImage(store, await imageOf(["fine"], files()))).rejects.toThrow(problem);
    expect(contentsOf(dataDir)).toEqual([]);
  });
});

describe("a layer is refused, and leaves nothing,", () => {
  const zeros = (name, size) => ({ name, content: Buffer.alloc(size) });
  const cut = async () => (await packTar([zeros("a", 9000)])).subarray(0, 5000);
  test.each([
    [
      "if it is not what the configuration says",
      "wrong digest",
      async () => [{ ...(await buildLayer([zeros("a", 1)])), diffId: `sha256:${"0".repeat(64)}` }],
    ],
    ["if its tar is cut", "Unexpected end of data", async () => [await buildLayer(await cut())]],
    [
      "if a file is sparse",
      "it is sparse",
      async () => [await buildLayer([{ name: "a", pax: { "GNU.sparse.major": "1" } }])],
    ],
    ["if it is no tar", "Invalid tar header", async () => [await buildLayer(Buffer.alloc(2000, "x"))]],
    ["if one file is too large", "--max-image-size, 1Mi", async () => [await buildLayer([zeros("a", 2e6)])]],
    [
      "if its tar goes on too long",
      "--max-image-size, 1Mi",
      async () => [await buildLayer(Buffer.alloc(2e6))],
    ],
    [
      "if the layers together are too large",
      "--max-image-size, 1Mi",
      () => Promise.all(["a", "b"].map((name) => buildLayer([zeros(name, 6e5)]))),
    ],
  ])("%s", async (_, problem, layers) => {
    const { store, dataDir } = await openStore({ maxImageSize: 2 ** 20 });
    await expect(importImage(store, buildImage(await layers()))).rejects.toThrow(problem);
    expect(contentsOf(dataDir)).toEqual([]);
  });
});

test("a tar may be empty, or stop right after its last file", async () => {
  const { store } = await openStore();
  const tars = [Buffer.alloc(0), (await packTar([{ name: "a", content: "abc" }])).subarray(0, 515)];
  const image = buildImage(await Promise.all(tars.map((tar) => buildLayer(tar, "none"))));
  expect(treeOf(await flattened(store, await importImage(store, image)))).toEqual({ a: "abc" });
});

test("flattening leaves a directory that is in use alone", async () => {
  const { store } = await openStore();
  const directory = scratch();
  writeFileSync(join(directory, "mine"), "mine");
  await expect(
    store.flatten(await importImage(store, await imageOf(["a"])), directory, never),
  ).rejects.toThrow("not empty");
  expect(treeOf(directory)).toEqual({ mine: "mine" });
});

describeWith(["zstd"], "zstd", () => {
  const zstd = (input, ...args) => execFileSync("zstd", args, { input });

  test("layers unpack", async () => {
    const { store } = await openStore();
    const content = randomBytes(200_000).toString("hex");
    const image = buildImage([await buildLayer([{ name: "a", content }], "zstd")]);
    expect(treeOf(await flattened(store, await importImage(store, image)))).toEqual({ a: content });
  });

  test("may have many frames, and frames to skip, wherever the chunks end", async () => {
    const frames = [0, 1, 700, 3000, 300_000]
      .map((size) => Buffer.from(randomBytes(size).toString("hex")))
      .map((plain) => ({ plain, packed: zstd(plain) }));
    frames.push({ plain: Buffer.alloc(0), packed: Buffer.from("502a4d1803000000616263", "hex") });
    const property = fc.asyncProperty(
      fc.array(fc.constantFrom(...frames), { minLength: 1, maxLength: 6 }),
      fc.array(fc.nat(2000)),
      async (chosen, sizes) => {
        let rest = Buffer.concat(chosen.map(({ packed }) => packed));
        const chunks = [...sizes, rest.length].map((size) => {
          const chunk = rest.subarray(0, size);
          rest = rest.subarray(size);
          return chunk;
        });
        const output = await buffer(decompress(Readable.from(chunks)));
        return output.equals(Buffer.concat(chosen.map(({ plain }) => plain)));
      },
    );
    await fc.assert(property, { seed: 1 });
  });

  test("that needs a huge window is refused", async () => {
    const packed = Buffer.concat([zstd("a"), zstd(Buffer.alloc(2 ** 20), "--long=30")]);
    await expect(buffer(decompress(Readable.from([packed])))).rejects.toThrow("window of over");
  });
});
