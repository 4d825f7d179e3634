import { lstatSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buildImage, buildLayer, ociArchive, scratchDirectory } from "@reddwarf/testing";
import { ImageStore } from "../../src/images";

export const never = new AbortController().signal;
export const HASTY = { stallMs: 30_000, attempts: 3, backoff: { firstMs: 1, maxMs: 5 } };

const directories = [];
afterAll(() => directories.forEach((directory) => rmSync(directory, { recursive: true, force: true })));

export function scratch() {
  directories.push(scratchDirectory());
  return directories.at(-1);
}

export async function openStore(options = {}) {
  const { dataDir = scratch() } = options;
  return { dataDir, store: await ImageStore.open({ patience: HASTY, ...options, dataDir }) };
}

/** Each layer is a list of tar entries, where a string is a file that holds its own name. */
export async function imageOf(...layers) {
  const entry = (file) =>
    typeof file === "string" ? { name: file, content: file.endsWith("/") ? "" : file } : file;
  return buildImage(await Promise.all(layers.map((files) => buildLayer(files.map(entry)))));
}

export async function importImage(store, image, name = "localhost/app:1") {
  await store.import(Readable.from([await ociArchive({ [name]: image })]), {}, never);
  return store.ensure(name, { policy: "Never" }, never);
}

export async function flattened(store, image) {
  const root = join(scratch(), "root");
  await store.flatten(image, root, never);
  return root;
}

/** Every path under a directory, with a file's content, a symlink's target, or "/" for a directory. */
export function treeOf(root, prefix = "") {
  const entries = readdirSync(join(root, prefix)).flatMap((name) => {
    const [path, status] = [join(prefix, name), lstatSync(join(root, prefix, name))];
    if (status.isDirectory()) return [[path, "/"], ...Object.entries(treeOf(root, path))];
    if (status.isSymbolicLink()) return [[path, `-> ${readlinkSync(join(root, path))}`]];
    return [[path, readFileSync(join(root, path), "utf8")]];
  });
  return Object.fromEntries(entries);
}

export function storePath(dataDir, ...names) {
  return join(dataDir, "agent", "images", ...names);
}

/** All that a store holds on the disk. */
export function contentsOf(dataDir) {
  return ["images", "names", "layers", "tmp"]
    .flatMap((part) => readdirSync(storePath(dataDir, part)).map((name) => `${part}/${name}`))
    .filter((path) => path !== "tmp/spare");
}
