import { link, lstat, mkdir, readlink, rm, symlink, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { ImageError, isDiskFull, messageOf, quote } from "../errors";
import { type Attributes, PLAIN_DIRECTORY, setAttributes } from "./attributes";
import { MergedDirectory } from "./merged";
import type { TarEntry } from "./tar";
import { type Directory, hides, LayerTree, type Leaf, lookUp } from "./tree";
import { OPAQUE_MARKER, WHITEOUT_PREFIX, writeWhiteouts } from "./whiteouts";

/**
 * Writes a layer's entries into a directory of its own. Removals are noted and carried out at the end, so they
 * touch only the layers below, wherever the tar has them. An opaque directory becomes a whiteout for each name
 * that it hides, since overlayfs' own mark is an extended attribute, which Node can't set.
 */
export class LayerWriter {
  private constructor(private readonly tree: LayerTree) {}

  static async create(directory: string, lowers: readonly string[]): Promise<LayerWriter> {
    await mkdir(directory, 0o700);
    return new LayerWriter(new LayerTree(directory, new MergedDirectory(lowers)));
  }

  async add(entry: TarEntry): Promise<void> {
    try {
      const { parents, name } = splitPath(entry.name);
      if (name !== ".") await this.addTo(await this.tree.reach(parents), name, entry);
      else if (entry.type === "directory") this.tree.root.attributes = attributesOf(entry);
      else throw new ImageError("the root must be a directory");
    } catch (error) {
      throw isDiskFull(error) ? error : new ImageError(`${quote(entry.name)}: ${messageOf(error)}`);
    }
  }

  async finish(): Promise<void> {
    const whiteouts: string[] = [];
    const directories: [path: string, Attributes][] = [];
    const visit = async (directory: Directory, isReplaced: boolean): Promise<void> => {
      const { path, children, lower } = directory;
      directory.isOpaque ||= isReplaced;
      if (directory.isOpaque || directory.hidden.size > 0) {
        for (const name of (await lower?.entries())?.keys() ?? []) {
          if (hides(directory, name) && !children.has(name)) whiteouts.push(join(path, name));
        }
      }
      for (const [name, child] of children) {
        if (child.kind === "directory") await visit(child, hides(directory, name));
      }
      // overlayfs shows the uppermost directory's attributes, so a mere parent must repeat those below.
      const inherited = lower?.path && !isReplaced ? await lstat(lower.path) : PLAIN_DIRECTORY;
      directories.push([path, directory.attributes ?? inherited]);
    };
    await visit(this.tree.root, false);
    await writeWhiteouts(whiteouts);
    for (const [path, attributes] of directories) await setAttributes(path, "directory", attributes);
  }

  private async addTo(parent: Directory, name: string, entry: TarEntry): Promise<void> {
    if (entry.type !== "directory" || name.startsWith(WHITEOUT_PREFIX)) this.tree.count();
    if (name === OPAQUE_MARKER) parent.isOpaque = true;
    else if (name.startsWith(WHITEOUT_PREFIX)) parent.hidden.add(name.slice(WHITEOUT_PREFIX.length));
    else if (entry.type === "directory") {
      if (parent.children.get(name)?.kind !== "directory") await clear(parent, name);
      (await this.tree.directoryAt(parent, name)).attributes = attributesOf(entry);
    } else if (entry.type === "link") await this.addHardLink(parent, name, entry.linkname);
    else {
      await clear(parent, name);
      const leaf = await writeLeaf(join(parent.path, name), entry);
      if (leaf) parent.children.set(name, leaf);
      else parent.hidden.add(name);
    }
  }

  private async addHardLink(parent: Directory, name: string, linkname: string): Promise<void> {
    const place = splitPath(linkname);
    const source = await lookUp(await this.tree.reach(place.parents), place.name);
    if (!source || source.kind === "directory") {
      throw new ImageError(`it is a hard link to ${quote(linkname)}, which is no file in the image`);
    }
    const path = join(parent.path, name);
    if (source.path === path) return;
    await clear(parent, name);
    if (source.kind === "file") await link(source.path, path);
    else {
      // On some systems link() follows a symlink, which could lead outside.
      await symlink(await readlink(source.path), path);
      await setAttributes(path, "symlink", await lstat(source.path));
    }
    parent.children.set(name, { kind: source.kind, path });
  }
}

/** An absolute name starts at the image's root. */
function splitPath(path: string): { parents: string[]; name: string } {
  const parents = posix.normalize(`./${path}`).split("/").filter(Boolean);
  if (parents[0] === "..") throw new ImageError("it reaches outside the image's root");
  const name = parents.pop() ?? ".";
  return { parents, name };
}

/** Of two entries with one name, the later counts. */
async function clear(parent: Directory, name: string): Promise<void> {
  const earlier = parent.children.get(name);
  if (!earlier) return;
  await rm(earlier.path, { recursive: true });
  parent.children.delete(name);
  parent.hidden.add(name);
}

/** Devices and pipes are left out: the runtime provides /dev. */
async function writeLeaf(path: string, entry: TarEntry): Promise<Leaf | undefined> {
  if (entry.type === null) throw new ImageError("it is sparse, or of an unknown type");
  if (entry.type === "symlink") await symlink(entry.linkname, path);
  else if (entry.type.endsWith("file")) await writeFile(path, entry.content, { flag: "wx", mode: 0o600 });
  else return undefined;
  const kind = entry.type === "symlink" ? "symlink" : "file";
  await setAttributes(path, kind, entry);
  return { kind, path };
}

function attributesOf({ uid, gid, mode, mtime }: Attributes): Attributes {
  return { uid, gid, mode, mtime };
}
