import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { WHITEOUT_PREFIX } from "./whiteouts";

export type MergedEntry = MergedDirectory | { readonly kind: "file" | "symlink"; readonly path: string };

/** A directory as overlayfs would show it through a stack of layers. It is read on first use. */
export class MergedDirectory {
  readonly kind = "directory";
  private listing: Promise<Map<string, MergedEntry>> | undefined;

  /** The layers' directories that show through, the lowest first. */
  constructor(private readonly paths: readonly string[]) {}

  /** The uppermost, whose owner, mode and time count. An image with no layers has none. */
  get path(): string | undefined {
    return this.paths.at(-1);
  }

  entries(): Promise<ReadonlyMap<string, MergedEntry>> {
    return (this.listing ??= this.list());
  }

  private async list(): Promise<Map<string, MergedEntry>> {
    const entries = new Map<string, MergedEntry>();
    for (const directory of this.paths) {
      for (const found of await readdir(directory, { withFileTypes: true })) {
        const [path, below] = [join(directory, found.name), entries.get(found.name)];
        const hidden = nameHiddenBy(found);
        if (hidden !== undefined) entries.delete(hidden);
        else if (!found.isDirectory())
          entries.set(found.name, { kind: found.isFile() ? "file" : "symlink", path });
        else
          entries.set(
            found.name,
            new MergedDirectory(below?.kind === "directory" ? [...below.paths, path] : [path]),
          );
      }
    }
    return entries;
  }
}

function nameHiddenBy(entry: Dirent): string | undefined {
  if (entry.isCharacterDevice()) return entry.name;
  return entry.name.startsWith(WHITEOUT_PREFIX) ? entry.name.slice(WHITEOUT_PREFIX.length) : undefined;
}
