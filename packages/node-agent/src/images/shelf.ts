import { mkdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { UserError } from "@reddwarf/daemon";
import { Catalog, type ImageRecord, nameRecord } from "./catalog";
import { ignoreMissing, tooLarge } from "./errors";
import type { Image, ListedImage, OnProgress } from "./image";
import { type FetchLayer, Layers, stackLayers } from "./layers";
import type { Blueprint } from "./manifest";
import type { Reference } from "./reference";
import { Workspaces } from "./workspace";

/** An image that a registry or an archive has to give. */
export interface Offer {
  readonly blueprint: Blueprint;
  readonly references: readonly Reference[];
  /** Of the manifest or index that the references stand for. */
  readonly digest?: string;
  readonly fetchLayer: FetchLayer;
}

/** The store's files, and the two changes that must be safe beside other processes: adding and removing. */
export class Shelf {
  readonly catalog: Catalog;
  readonly workspaces: Workspaces;
  readonly layers: Layers;

  private constructor(
    readonly root: string,
    readonly imageBytesMax: number,
  ) {
    this.catalog = new Catalog(root);
    this.workspaces = new Workspaces(join(root, "tmp"));
    this.layers = new Layers(join(root, "layers"), this.workspaces, imageBytesMax);
  }

  static async open(root: string, imageBytesMax: number): Promise<Shelf> {
    // How layers are unpacked depends on who does it.
    const owner = (
      (await stat(root).catch(ignoreMissing)) ?? (await stat(dirname(root)).catch(ignoreMissing))
    )?.uid;
    if (owner !== undefined && owner !== process.getuid?.()) {
      throw new UserError(`${root} belongs to user ${owner}: run this as that user`);
    }
    // Nobody else may reach the set-uid programs in layers.
    for (const name of [...Catalog.DIRECTORIES, "layers", "tmp"]) {
      await mkdir(join(root, name), { recursive: true, mode: 0o700 });
    }
    return new Shelf(root, imageBytesMax);
  }

  imageOf({ layerIds, ...image }: ImageRecord): Image {
    return { ...image, layers: layerIds.map((id) => this.layers.path(id)) };
  }

  /** The image, if it is there with all its layers. */
  find(id: string): ImageRecord | undefined {
    const record = this.catalog.image(id);
    return record?.layerIds.every((layer) => this.layers.has(layer)) ? record : undefined;
  }

  async list(): Promise<ListedImage[]> {
    const { catalog } = this;
    const [records, names, holds] = await Promise.all([catalog.images(), catalog.names(), catalog.holds()]);
    const images = records.map(async (record) => ({
      ...this.imageOf(record),
      names: names
        .flatMap(({ id, name }) => (id === record.id ? [name] : []))
        .sort((a, b) => Number(b.includes("@")) - Number(a.includes("@")) || (a < b ? -1 : 1)),
      holders: holds.flatMap(({ id, holder }) => (id === record.id ? [holder] : [])),
      lastUsed: await catalog.lastUsed(record.id),
    }));
    return (await Promise.all(images)).sort((a, b) => b.sizeBytes - a.sizeBytes);
  }

  /** Adds an image whole, or leaves nothing of it. */
  async add(
    { blueprint, references, digest, fetchLayer }: Offer,
    report: OnProgress,
    signal: AbortSignal,
  ): Promise<void> {
    const { id, platform, config, layers } = blueprint;
    if (layers.reduce((total, { size }) => total + size, 0) > this.imageBytesMax)
      throw tooLarge(this.imageBytesMax);
    const names = references
      .flatMap((reference) => (digest ? [{ ...reference, version: digest }, reference] : [reference]))
      .map((reference) => nameRecord(reference, blueprint, digest));
    const stack = stackLayers(layers);
    const layerIds = stack.map(({ id }) => id);
    try {
      await this.workspaces.use("work", async (workspace) => {
        await this.workspaces.lease(workspace, layerIds, signal);
        for (const { id, digest, size } of stack) {
          report({ digest, phase: this.layers.has(id) ? "done" : "waiting", doneBytes: 0, totalBytes: size });
        }
        await this.layers.ensure(stack, { fetch: fetchLayer, report }, signal);
        const sizeBytes = await this.layers.sizeBytes(stack);
        await this.catalog.add(workspace, { id, ...platform, sizeBytes, config, layerIds }, names);
      });
    } catch (error) {
      await this.prune().catch(() => undefined);
      throw error;
    }
  }

  /** Removes an image unless it is held, and gives its holders if it is. */
  remove(id: string): Promise<string[]> {
    return this.workspaces.use("removal", async (workspace) => {
      const holders = (await this.catalog.holds())
        .filter((hold) => hold.id === id)
        .map(({ holder }) => holder);
      if (holders.length > 0) return holders;
      await this.catalog.removeImage(workspace, id);
      await this.removeUnneededLayers(workspace);
      return [];
    });
  }

  /** Removes what failed and interrupted operations left. */
  async prune(): Promise<void> {
    await this.workspaces.sweep();
    await this.workspaces.use("removal", (workspace) => this.removeUnneededLayers(workspace));
  }

  private async removeUnneededLayers(workspace: string): Promise<void> {
    // In this order, since a pull writes its record before it gives up its lease.
    const leased = await this.workspaces.leased();
    const recorded = (await this.catalog.images()).flatMap(({ layerIds }) => layerIds);
    await this.layers.removeAllBut(new Set([...leased, ...recorded]), workspace);
  }
}
