import { readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { writeFileAtomically } from "@reddwarf/daemon";
import { readRecord } from "../host/records";
import { digestOf, hexOf } from "./digest";
import { ignoreMissing } from "./errors";
import type { Image } from "./image";
import type { Blueprint } from "./manifest";
import { formatReference, type Reference } from "./reference";
import { touch } from "./workspace";

export interface ImageRecord extends Omit<Image, "repoDigest" | "layers"> {
  readonly layerIds: readonly string[];
}

export interface NameRecord {
  readonly name: string;
  readonly id: string;
  readonly repoDigest?: string;
  readonly isFromIndex: boolean;
  readonly preferredOs?: string;
}

/** `digest` is that of the manifest or index that the reference stands for. */
export function nameRecord(
  reference: Reference,
  { id, isFromIndex, preferredOs }: Blueprint,
  digest?: string,
): NameRecord {
  const repoDigest = digest && formatReference({ ...reference, version: digest });
  return { name: formatReference(reference), id, repoDigest, isFromIndex, preferredOs };
}

export interface Hold {
  readonly holder: string;
  readonly id: string;
}

/** Which images there are, what they are called and who uses them. One file for each fact, so writers never merge. */
export class Catalog {
  static readonly DIRECTORIES = ["images", "names", "holds"];

  constructor(private readonly root: string) {}

  /** A damaged record counts as absent, so that the next pull mends it. */
  image(id: string): ImageRecord | undefined {
    return readRecord(this.imagePath(id)) as ImageRecord | undefined;
  }

  images(): Promise<ImageRecord[]> {
    return readRecords(join(this.root, "images")) as Promise<ImageRecord[]>;
  }

  name(name: string): NameRecord | undefined {
    return readRecord(this.namePath(name)) as NameRecord | undefined;
  }

  names(): Promise<NameRecord[]> {
    return readRecords(join(this.root, "names")) as Promise<NameRecord[]>;
  }

  async add(workspace: string, image: ImageRecord, names: readonly NameRecord[]): Promise<void> {
    await placeRecord(workspace, this.imagePath(image.id), image);
    for (const name of names) await placeRecord(workspace, this.namePath(name.name), name);
  }

  async removeImage(workspace: string, id: string): Promise<void> {
    await rename(this.imagePath(id), join(workspace, hexOf(id))).catch(ignoreMissing);
    for (const record of await this.names()) if (record.id === id) await this.removeName(record.name);
  }

  removeName(name: string): Promise<void> {
    return rm(this.namePath(name), { force: true });
  }

  markUsed(id: string): Promise<void> {
    return touch(this.imagePath(id)).catch(ignoreMissing);
  }

  async lastUsed(id: string): Promise<Date> {
    return (await stat(this.imagePath(id)).catch(ignoreMissing))?.mtime ?? new Date(0);
  }

  hold(hold: Hold): Promise<void> {
    return writeFile(this.holdPath(hold), "");
  }

  release(hold: Hold): Promise<void> {
    return rm(this.holdPath(hold), { force: true });
  }

  async holds(): Promise<Hold[]> {
    return (await readdir(join(this.root, "holds"))).map((file) => {
      const [hex = "", holder = ""] = file.split("@");
      return { id: `sha256:${hex}`, holder: decodeURIComponent(holder) };
    });
  }

  private imagePath(id: string): string {
    return join(this.root, "images", hexOf(id));
  }

  private namePath(name: string): string {
    return join(this.root, "names", hexOf(digestOf(name)));
  }

  private holdPath({ id, holder }: Hold): string {
    return join(this.root, "holds", `${hexOf(id)}@${encodeURIComponent(holder)}`);
  }
}

/** Unlike a record of what runs, it must outlast a power cut. */
async function placeRecord(workspace: string, path: string, record: object): Promise<void> {
  await writeFileAtomically(join(workspace, "record"), JSON.stringify(record));
  await rename(join(workspace, "record"), path);
}

async function readRecords(directory: string): Promise<unknown[]> {
  const records = (await readdir(directory)).map((file) => readRecord(join(directory, file)));
  return records.filter((record) => record !== undefined);
}
