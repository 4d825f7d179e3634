import { existsSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import files from "node:fs/promises";
import { dirname } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { buildImage, buildIndex, buildLayer, ociArchive, packTar, until } from "@reddwarf/testing";
import { fakeRegistry } from "./fake-registry";
import { contentsOf, flattened, imageOf, importImage, never, openStore, storePath, treeOf } from "./fixtures";

let store, dataDir;
beforeEach(async () => ({ store, dataDir } = await openStore()));

const load = (archive, options = {}) => store.import(Readable.from([archive]), options, never);
const local = (name, options = {}) => store.ensure(name, { policy: "Never", ...options }, never);

describe("import", () => {
  test("takes an OCI archive of several images, gzipped", async () => {
    const [one, two] = [await imageOf(["one"]), await imageOf(["two"])];
    // Docker saves a whole index, but only this platform's part of it.
    const index = { ...buildIndex([buildImage([], { os: "plan9" }), two]), children: [two] };
    const names = await load(gzipSync(await ociArchive({ "one:1": one, "r.test/two:2": index })));
    expect(names).toEqual(["docker.io/library/one:1", "r.test/two:2"]);
    expect(treeOf(await flattened(store, await local("one:1")))).toEqual({ one: "one" });
    expect((await local(`r.test/two@${index.manifest.digest}`)).id).toBe(two.blobs[0].digest);
  });

  test("takes a `docker save` archive, where a repeated layer is a symlink", async () => {
    const layer = await buildLayer([{ name: "a", content: "a" }], "none");
    const manifest = [
      { Config: "c.json", RepoTags: ["app:1", "app:latest"], Layers: ["1/layer.tar", "2/layer.tar"] },
    ];
    await load(
      await packTar([
        { name: "2/layer.tar", type: "symlink", linkname: "../1/layer.tar" },
        { name: "1/layer.tar", content: layer.bytes },
        { name: "c.json", content: buildImage([layer, layer]).blobs[0].bytes },
        { name: "manifest.json", content: JSON.stringify(manifest) },
      ]),
    );
    const image = await local("app");
    expect(image).toEqual(await local("app:1"));
    expect(image.layers.map((path) => treeOf(path))).toEqual([{ a: "a" }, { a: "a" }]);
  });

  test("needs a name where the archive has only a tag", async () => {
    const archive = await ociArchive({ latest: await imageOf(["a"]) });
    await expect(load(archive)).rejects.toThrow("give one with --name");
    await expect(load(archive, { name: `app@sha256:${"0".repeat(64)}` })).rejects.toThrow("wrong digest");
    expect(await load(archive, { name: "localhost/app" })).toEqual(["localhost/app:latest"]);
  });

  const withLayer = async (change) => {
    const image = await imageOf(["a"]);
    return ociArchive({ "app:1": { ...image, blobs: [image.blobs[0], ...change(image.blobs[1])] } });
  };
  test.each([
    ["cut short, or no tar", async () => (await withLayer((layer) => [layer])).subarray(0, 512)],
    ["cut short, or no tar", async () => gzipSync(await withLayer((layer) => [layer])).subarray(0, 300)],
    ["cut short, or no tar", () => Buffer.from("some text")],
    ["xz and bzip2 are not supported", () => Buffer.from("fd377a585a000000", "hex")],
    ["neither index.json nor manifest.json", () => packTar([{ name: "bin/sh" }])],
    ['lacks "blobs/sha256/', () => withLayer(() => [])],
    ["wrong digest", () => withLayer((layer) => [{ ...layer, bytes: Buffer.from("other") }])],
    ['lacks "../../x"', () => packTar([{ name: "manifest.json", content: '[{"Config":"../../x"}]' }])],
  ])("refuses with %j, and leaves nothing", async (problem, archive) => {
    await expect(load(await archive())).rejects.toThrow(problem);
    expect(contentsOf(dataDir)).toEqual([]);
  });
});

describe("remove", () => {
  test("keeps the layers that another image has", async () => {
    const one = await importImage(store, await imageOf(["base"], ["one"]), "one:1");
    const two = await importImage(store, await imageOf(["base"], ["two"]), "two:1");
    await store.remove("one:1");
    expect([...one.layers, ...two.layers].map(existsSync)).toEqual([true, false, true, true]);
    await store.remove(two.id.slice(7, 19));
    expect(contentsOf(dataDir)).toEqual([]);
    await expect(store.remove("one:1")).rejects.toThrow("there is no image one:1");
  });

  test("takes one tag of several", async () => {
    const image = await imageOf(["a"]);
    await load(await ociArchive({ "app:1": image, "app:2": image }));
    expect([await store.remove("app:1"), await store.remove("app:2")]).toEqual(["untagged", "removed"]);
  });

  test("spares an image that is held, whichever process holds it", async () => {
    await importImage(store, await imageOf(["a"]), "app:1");
    await local("app:1", { holder: "pod/1" });
    const { store: other } = await openStore({ dataDir });
    await expect(other.remove("app:1")).rejects.toThrow("app:1 is in use by the pods with these uids: pod/1");
    expect([...(await other.holders())]).toEqual(["pod/1"]);
    await other.release("pod/1");
    expect(await other.remove("app:1")).toBe("removed");
  });

  test("spares a layer that a pull counts on", async () => {
    await importImage(store, await imageOf(["base"]), "base:1");
    const held = [];
    const registry = await fakeRegistry(await imageOf(["base"], ["top"]), ({ isLayer, serve }) =>
      isLayer ? held.push(serve) : serve(),
    );
    const pulled = store.ensure(registry.name, {}, never);
    await until(() => held.length > 0);
    await (await openStore({ dataDir })).store.remove("base:1");
    held[0]();
    expect(treeOf(await flattened(store, await pulled))).toEqual({ base: "base", top: "top" });
  });

  test("never wins against a holder that was given the image", async () => {
    const { name } = await fakeRegistry(await imageOf(["a"], ["b"]));
    const { store: other } = await openStore({ dataDir });
    for (let round = 0; round < 20; round++) {
      const [removal, image] = await Promise.all([
        other.remove(name).catch((error) => error.message),
        new Promise((resolve) => setTimeout(resolve, round % 5)).then(() =>
          store.ensure(name, { holder: "pod" }, never),
        ),
      ]);
      expect(removal).toMatch(/removed|is in use|there is no image/);
      expect(image.layers.map(existsSync)).toEqual([true, true]);
      await store.release("pod");
    }
  });
});

test("a full disk loses its unused images, the least recently used first", async () => {
  for (const [name, hoursAgo] of Object.entries({ held: 9, recent: 1, oldest: 3, old: 2, fresh: 0 })) {
    await importImage(store, await imageOf([name]), `r.test/${name}:1`);
    const { id } = await local(`r.test/${name}:1`, { holder: name === "held" ? "pod" : undefined });
    const then = new Date(Date.now() - hoursAgo * 3_600_000);
    utimesSync(storePath(dataDir, "images", id.slice(7)), then, then);
  }
  // A disk that each image fills by a fifth.
  const statfs = jest.spyOn(files, "statfs").mockImplementation(async () => {
    const free = 5 - readdirSync(storePath(dataDir, "layers")).length;
    return { blocks: 5, bfree: free, bavail: free };
  });
  const freed = async (imageGcHighThreshold, imageGcLowThreshold) => {
    const { store } = await openStore({ dataDir, imageGcHighThreshold, imageGcLowThreshold });
    return (await store.freeSpace()).map(({ names }) => names[1]);
  };
  expect(await freed(100, 0)).toEqual([]);
  expect(await freed(85, 60)).toEqual(["r.test/oldest:1", "r.test/old:1"]);
  expect(await freed(50, 0)).toEqual(["r.test/recent:1"]);
  statfs.mockRestore();
});

test.each([
  ["a lost layer", ({ layers }) => rmSync(dirname(layers[0]), { recursive: true })],
  ["a garbled record", ({ id }) => writeFileSync(storePath(dataDir, "images", id.slice(7)), "{")],
])("the next pull mends %s", async (_, damage) => {
  const { name } = await fakeRegistry(await imageOf(["a"], ["b"]));
  damage(await store.ensure(name, {}, never));
  await expect(local(name)).rejects.toThrow("is not on this node");
  expect(treeOf(await flattened(store, await store.ensure(name, {}, never)))).toEqual({ a: "a", b: "b" });
});
