import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RootFileSystem } from "../runtime";
import { zfs } from "./commands";
import type { ImageDatasets } from "./images";
import type { PodZone } from "./zone";

const SLOTS = Array.from({ length: 128 }, (_, slot) => String(slot));

/**
 * The roots of a zone's containers: clones, mounted in a directory that the zone sees through lofs. That directory
 * is read-only, with its mount points made before the boot, so the zone can't lead a later mount astray with a link.
 */
export class Roots {
  /** A file for each slot in use, which names the container. */
  private readonly claims: string;

  constructor(
    directory: string,
    private readonly zone: PodZone,
    private readonly images: ImageDatasets,
  ) {
    this.claims = join(directory, "slots");
  }

  /** Gives the directory. */
  async create(): Promise<string> {
    const { clones, config } = this.zone.claim;
    const directory = `${config.zonepath}.clones`;
    this.forget();
    mkdirSync(this.claims);
    await zfs.ensure(clones);
    chmodSync(directory, 0o700);
    for (const slot of SLOTS) mkdirSync(join(directory, slot));
    await zfs.set(clones, { readonly: "on" });
    return directory;
  }

  /** Gives the slot. The host's image starts empty, and is furnished inside the zone. */
  async add(id: string, root: RootFileSystem): Promise<string> {
    const snapshot = root.kind === "image" ? await this.images.files(root) : undefined;
    const slot = SLOTS.find((each) => !existsSync(join(this.claims, each)));
    if (!slot) throw new Error(`a zone has room for ${SLOTS.length} containers`);
    writeFileSync(join(this.claims, slot), id);
    const dataset = `${this.zone.claim.clones}/${slot}`;
    await (snapshot
      ? zfs.clone(snapshot, dataset, { readonly: "off" })
      : zfs.ensure(dataset, { readonly: "off" }));
    return slot;
  }

  has(id: string): boolean {
    return this.slotOf(id) !== undefined;
  }

  /** Only once the zone has nothing mounted in it. */
  async remove(id: string): Promise<void> {
    const slot = this.slotOf(id);
    if (slot === undefined) return;
    await zfs.destroy(`${this.zone.claim.clones}/${slot}`);
    rmSync(join(this.claims, slot), { force: true });
  }

  forget(): void {
    rmSync(this.claims, { recursive: true, force: true });
  }

  private slotOf(id: string): string | undefined {
    const taken = existsSync(this.claims) ? readdirSync(this.claims) : [];
    return taken.find((slot) => readFileSync(join(this.claims, slot), "utf8") === id);
  }
}
