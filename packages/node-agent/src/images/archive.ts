import { readFile, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { Digester } from "./digest";
import { ImageError, isDiskFull, messageOf, quote, tooLarge } from "./errors";
import type { OnProgress } from "./image";
import { type Bytes, decompress, readTar } from "./layer/tar";
import {
  checkDigest,
  choosePlatform,
  type Descriptor,
  descriptors,
  DOCUMENT_BYTES_MAX,
  fields,
  list,
  parseConfig,
  parseJson,
  resolveImage,
  text,
  texts,
} from "./manifest";
import type { Platform } from "./platform";
import { formatReference, parseReference, type Reference } from "./reference";
import type { Offer, Shelf } from "./shelf";

export interface ImportRequest {
  readonly reference: Reference | undefined;
  readonly platforms: readonly Platform[];
  readonly onProgress: OnProgress;
}

interface Member extends Descriptor {
  readonly path: string;
}

type Content = Omit<Offer, "fetchLayer">;

const MEMBERS_MAX = 100_000;

export function importArchive(
  shelf: Shelf,
  input: Bytes,
  request: ImportRequest,
  signal: AbortSignal,
): Promise<string[]> {
  return shelf.workspaces.use("work", async (workspace) => {
    const archive = await Archive.spool(input, workspace, shelf.imageBytesMax, signal);
    const contents = named(await contentsOf(archive, request.platforms), request.reference);
    for (const content of contents) {
      const fetchLayer = ({ digest }: Descriptor) => Promise.resolve(archive.blob(digest).path);
      for (const { digest } of content.blueprint.layers) archive.blob(digest);
      await shelf.add({ ...content, fetchLayer }, request.onProgress, signal);
    }
    return contents.flatMap(({ references }) => references.map(formatReference));
  });
}

/** An archive's files, which come in any order. They are saved under numbers, so no name in it is ever a path. */
class Archive {
  private readonly members = new Map<string, Member>();
  private readonly links = new Map<string, string>();

  static async spool(
    input: Bytes,
    workspace: string,
    bytesMax: number,
    signal: AbortSignal,
  ): Promise<Archive> {
    const archive = new Archive();
    let count = 0;
    await readTar(decompress(input), async ({ type, size, linkname, content, ...entry }) => {
      signal.throwIfAborted();
      if (++count > MEMBERS_MAX) throw new ImageError(`it has over ${MEMBERS_MAX} files`);
      if (size > bytesMax) throw tooLarge(bytesMax);
      const name = posix.join("/", entry.name);
      if (type === "symlink") archive.links.set(name, posix.resolve(name, "..", linkname));
      else if (type === "link") archive.links.set(name, posix.join("/", linkname));
      else if (type === "file") {
        const [path, digester] = [
          join(workspace, String(count)),
          new Digester(name.includes("/sha512/") ? "sha512:" : undefined),
        ];
        await writeFile(path, digesting(content, digester), { signal });
        archive.members.set(name, { path, size, digest: digester.finish() });
      }
    }).catch((error: unknown) => {
      if (error instanceof ImageError || isDiskFull(error)) throw error;
      throw new ImageError(`it is cut short, or no tar (${messageOf(error)})`);
    });
    return archive;
  }

  has(name: string): boolean {
    return this.members.has(`/${name}`);
  }

  member(name: string): Member {
    const path = posix.join("/", name);
    const member = this.members.get(this.links.get(path) ?? path);
    if (!member) throw new ImageError(`it lacks ${quote(name)}`);
    // A blob is named after its digest.
    const [, algorithm, hex] = /^\/blobs\/(\w+)\/(\w+)$/.exec(path) ?? [];
    if (algorithm && hex) checkDigest(`${algorithm}:${hex}`, member.digest);
    return member;
  }

  blob(digest: string): Member {
    const found = [...this.members.values()].find((member) => member.digest === digest);
    return found ?? this.member(`blobs/${digest.replace(":", "/")}`);
  }

  async json(name: string): Promise<unknown> {
    return parseJson(await read(this.member(name)), name);
  }
}

async function* digesting(content: Bytes, digester: Digester): Bytes {
  for await (const chunk of content) {
    digester.update(chunk);
    yield chunk;
  }
}

async function read({ path, size }: Member): Promise<Buffer> {
  if (size > DOCUMENT_BYTES_MAX)
    throw new ImageError(`it has a document of over ${DOCUMENT_BYTES_MAX / 2 ** 20} MiB`);
  return readFile(path);
}

/** Docker writes both forms since version 25. Only the index knows the images' digests. */
async function contentsOf(archive: Archive, platforms: readonly Platform[]): Promise<Content[]> {
  if (archive.has("index.json")) return ociContents(archive, platforms);
  if (archive.has("manifest.json")) return dockerContents(archive);
  throw new ImageError(
    "it has neither index.json nor manifest.json, so it is no OCI or `docker save` archive",
  );
}

async function ociContents(archive: Archive, platforms: readonly Platform[]): Promise<Content[]> {
  const entries = descriptors(fields(await archive.json("index.json")).manifests);
  const contents = [];
  for (const name of new Set(entries.map(labelOf))) {
    const rivals = entries.filter((entry) => labelOf(entry) === name);
    const isChoice = rivals.length > 1 && rivals.some(({ platform }) => platform);
    for (const { digest } of isChoice ? [choosePlatform(rivals, platforms)] : rivals) {
      const top = await read(archive.blob(digest));
      const blueprint = await resolveImage(top, platforms, (_, { digest }) => read(archive.blob(digest)));
      contents.push({ blueprint, digest, references: /[/:]/.test(name) ? [parseReference(name)] : [] });
    }
  }
  return contents;
}

/** A full name, or a bare tag, which names no repository. */
function labelOf({ annotations = {} }: Descriptor): string {
  return (
    text(annotations["io.containerd.image.name"]) ??
    text(annotations["org.opencontainers.image.ref.name"]) ??
    ""
  );
}

async function dockerContents(archive: Archive): Promise<Content[]> {
  const contents = [];
  for (const { Config, Layers, RepoTags } of list(await archive.json("manifest.json")).map(fields)) {
    const blobs = texts(Layers).map((name) => archive.member(name));
    const blueprint = parseConfig(await read(archive.member(text(Config) ?? "")), blobs);
    contents.push({ blueprint, references: texts(RepoTags).map(parseReference) });
  }
  return contents;
}

function named(contents: Content[], reference: Reference | undefined): Content[] {
  const [first] = contents;
  if (!first) throw new ImageError("it has no image");
  if (reference) {
    if (contents.some(({ blueprint }) => blueprint.id !== first.blueprint.id)) {
      throw new ImageError(`--name needs an archive of one image, and this has ${contents.length}`);
    }
    contents = [{ ...first, references: [reference] }];
  }
  for (const { references, digest = "none" } of contents) {
    if (references.length === 0) throw new ImageError("an image in it has no name: give one with --name");
    // Pods that pin a digest must get that very image.
    for (const { version } of references) if (version.includes(":")) checkDigest(version, digest);
  }
  return contents;
}
