import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { chmod, lstat, mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Logger, writeFileAtomically } from "@reddwarf/daemon";
import { readRecord } from "../../host/records";
import type { RootFileSystem } from "../runtime";
import { zfs } from "./commands";

type Image = Extract<RootFileSystem, { kind: "image" }>;

interface ImageRecord {
  readonly dataset: string;
  readonly layers: readonly string[];
}

/** Every volume block size divides it. */
const DISK_STEP_BYTES = 2 ** 20;
const QCOW_MAGIC = "QFI\xfb";

/** Each image is written to a dataset once. Its snapshot, which says that it is whole, is what pods clone. */
export class ImageDatasets {
  private readonly making = new Map<string, Promise<string>>();

  constructor(
    private readonly parent: string,
    private readonly records: string,
    private readonly logger: Logger,
  ) {}

  /** A snapshot of the image's files. */
  files(image: Image): Promise<string> {
    return this.ensure(image, "files", async (dataset) => {
      await zfs.ensure(dataset);
      await image.copyTo(await zfs.ensureMounted(dataset));
    });
  }

  /** A snapshot of a volume that holds the raw disk which the image has in /disk. */
  disk(image: Image): Promise<string> {
    return this.ensure(image, "disk", async (dataset) => {
      const [files = ""] = (await this.files(image)).split("@");
      const { path, size } = await findDisk(await zfs.ensureMounted(files));
      await zfs.createVolume(dataset, Math.ceil(size / DISK_STEP_BYTES) * DISK_STEP_BYTES);
      const volume = createWriteStream(`/dev/zvol/rdsk/${dataset}`, { flags: "r+" });
      await pipeline(createReadStream(path, { highWaterMark: DISK_STEP_BYTES }), volume);
    });
  }

  /** Removes the datasets of images that the store has removed. ZFS refuses while a pod has a clone. */
  async prune(): Promise<void> {
    for (const key of existsSync(this.records) ? await readdir(this.records) : []) {
      const record = readRecord(join(this.records, key)) as ImageRecord | undefined;
      if (!record || record.layers.every((layer) => existsSync(layer)) || this.making.has(key)) continue;
      try {
        await zfs.destroy(record.dataset);
        await rm(join(this.records, key), { force: true });
      } catch (error) {
        this.logger.warn({ error: String(error) }, "could not remove an unused image's dataset");
      }
    }
  }

  removeAll(): Promise<void> {
    return zfs.destroy(this.parent);
  }

  private ensure({ layers }: Image, kind: string, fill: (dataset: string) => Promise<void>): Promise<string> {
    const key = `${kind}-${createHash("sha256").update(layers.join("\n")).digest("hex").slice(0, 32)}`;
    const made = this.making.get(key) ?? this.make(key, layers, fill).finally(() => this.making.delete(key));
    this.making.set(key, made);
    return made;
  }

  private async make(key: string, layers: readonly string[], fill: (dataset: string) => Promise<void>) {
    const dataset = `${this.parent}/${key}`;
    const snapshot = `${dataset}@image`;
    const found = await zfs.list(dataset, 1);
    if (found.some(({ name }) => name === snapshot)) return snapshot;
    if (found.length > 0) await zfs.destroy(dataset);

    await mkdir(this.records, { recursive: true });
    await writeFileAtomically(join(this.records, key), JSON.stringify({ dataset, layers }));
    // The host's users must not reach an image's setuid programs.
    await zfs.ensure(this.parent, { setuid: "off" });
    await chmod(await zfs.ensureMounted(this.parent), 0o700);
    await fill(dataset);
    await zfs.snapshot(snapshot);
    return snapshot;
  }
}

/** Links are not followed, since they would lead to the host's files. */
async function findDisk(root: string): Promise<{ path: string; size: number }> {
  const directory = join(root, "disk");
  const names = (await lstat(directory).catch(() => undefined))?.isDirectory()
    ? await readdir(directory)
    : [];
  const path = join(directory, names[0] ?? "");
  const file = names.length === 1 ? await lstat(path) : undefined;
  if (!file?.isFile() || file.size === 0 || file.size % 512 !== 0) {
    throw new Error("a bhyve pod's image must have one file in /disk: a raw disk, in whole sectors");
  }
  for await (const start of createReadStream(path, { end: 3, encoding: "latin1" })) {
    if (start === QCOW_MAGIC)
      throw new Error("the image's disk is qcow2: convert it with qemu-img convert -O raw");
  }
  return { path, size: file.size };
}
