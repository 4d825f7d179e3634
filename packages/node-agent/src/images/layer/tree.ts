import { mkdir, readlink } from "node:fs/promises";
import { join } from "node:path";
import { ImageError } from "../errors";
import type { Attributes } from "./attributes";
import type { MergedDirectory } from "./merged";
import { WHITEOUT_PREFIX } from "./whiteouts";

const SYMLINKS_MAX = 40;
const ENTRIES_MAX = 1_000_000;

/** A directory of the layer that is being written. */
export interface Directory {
  readonly kind: "directory";
  readonly path: string;
  readonly children: Map<string, Directory | Leaf>;
  /** What the layers below have at its place. */
  readonly lower: MergedDirectory | undefined;
  /** Names in `lower` that this layer removes. */
  readonly hidden: Set<string>;
  /** Whether it removes all of them. */
  isOpaque: boolean;
  /** Absent while the tar has named it only as a parent. */
  attributes?: Attributes;
}

export interface Leaf {
  readonly kind: "file" | "symlink";
  readonly path: string;
}

/**
 * Finds places in a layer as a process confined to the image would. Symlinks are followed here, and never by
 * the system, which sees only paths made of directories that we created. That keeps every write inside.
 */
export class LayerTree {
  readonly root: Directory;
  private entries = 0;

  constructor(path: string, lower: MergedDirectory) {
    this.root = emptyDirectory(path, lower);
  }

  /** Counts towards the limit that bounds this tree's memory. */
  count(): void {
    if (++this.entries > ENTRIES_MAX) throw new ImageError(`the layer has over ${ENTRIES_MAX} files`);
  }

  /** Goes to a directory, and makes those on the way that the layer lacks. */
  async reach(names: readonly string[]): Promise<Directory> {
    const pending = names.toReversed();
    let trail: Directory[] = [];
    let symlinks = 0;
    for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
      if (name === "" || name === ".") continue;
      if (name === "..") {
        trail.pop();
        continue;
      }
      const parent = trail.at(-1) ?? this.root;
      const found = await lookUp(parent, name);
      if (found?.kind === "file") throw new ImageError("one of its parents is a file");
      if (found?.kind === "symlink") {
        if (++symlinks > SYMLINKS_MAX) throw new ImageError("it lies behind a loop of symlinks");
        const target = await readlink(found.path);
        if (target.startsWith("/")) trail = [];
        pending.push(...target.split("/").reverse());
      } else trail.push(await this.directoryAt(parent, name));
    }
    return trail.at(-1) ?? this.root;
  }

  /** The layer's own directory of that name, made if need be. The layer must have no file there. */
  async directoryAt(parent: Directory, name: string): Promise<Directory> {
    const own = parent.children.get(name);
    if (own?.kind === "directory") return own;
    if (name.startsWith(WHITEOUT_PREFIX)) throw new ImageError("a whiteout can't be a directory");
    this.count();
    const lower = (await parent.lower?.entries())?.get(name);
    const directory = emptyDirectory(
      join(parent.path, name),
      lower?.kind === "directory" ? lower : undefined,
    );
    directory.isOpaque = hides(parent, name);
    await mkdir(directory.path, 0o700);
    parent.children.set(name, directory);
    return directory;
  }
}

/** What the image has under that name so far, from this layer or from those below. */
export async function lookUp(
  parent: Directory,
  name: string,
): Promise<Directory | MergedDirectory | Leaf | undefined> {
  return (
    parent.children.get(name) ??
    (hides(parent, name) ? undefined : (await parent.lower?.entries())?.get(name))
  );
}

export function hides(directory: Directory, name: string): boolean {
  return directory.isOpaque || directory.hidden.has(name);
}

function emptyDirectory(path: string, lower: MergedDirectory | undefined): Directory {
  return { kind: "directory", path, children: new Map(), lower, hidden: new Set(), isOpaque: false };
}
