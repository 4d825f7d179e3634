import { join } from "node:path";
import { checkFormat } from "../host/format";
import type { NameRecord } from "./catalog";
import type { Credential } from "./credentials";
import { ImageError, isDiskFull, messageOf, quote } from "./errors";
import { IMAGE_DEFAULTS, type ImageFlags } from "./flags";
import type { Image, LayerProgress, ListedImage, OnProgress } from "./image";
import { hostPlatforms, type Platform, samePlatform } from "./platform";
import { formatReference, parseReference, type Reference } from "./reference";
import type { Dial } from "./registry/dial";
import type { Patience } from "./registry/http";
import { freeSpace, removeByName } from "./removal";
import { SharedWork } from "./shared-work";
import { Shelf } from "./shelf";

export interface StoreOptions extends ImageFlags {
  readonly dataDir: string;
  /** What this node runs, best first. By default the host's own. */
  readonly platforms?: readonly Platform[];
  readonly patience?: Patience;
  readonly dial?: Dial;
}

export interface EnsureOptions {
  /** A container's `imagePullPolicy`: Always, IfNotPresent (the default) or Never. */
  readonly policy?: string;
  /** Any number: the store picks those that apply. */
  readonly credentials?: readonly Credential[];
  /** Who will use the image, such as a pod's uid. Until `release`, no process removes it, even after a restart. */
  readonly holder?: string;
  /** In place of the store's. An image that exists for one platform alone is given whatever that is. */
  readonly platforms?: readonly Platform[];
  /** Called when a registry is about to be asked. */
  readonly onPull?: () => void;
  readonly onProgress?: OnProgress;
}

export interface ImportOptions {
  /** For an archive of one image, in place of the names in it. */
  readonly name?: string;
  readonly onProgress?: OnProgress;
}

/** A node's images. Any number of processes may use one store at once. */
export class ImageStore {
  private readonly pulls = new SharedWork<NameRecord, LayerProgress>();
  private readonly platforms: readonly Platform[];

  private constructor(
    private readonly shelf: Shelf,
    private readonly options: StoreOptions,
  ) {
    this.platforms = options.platforms ?? hostPlatforms();
  }

  static async open(options: StoreOptions): Promise<ImageStore> {
    const directory = join(options.dataDir, "agent");
    await checkFormat(directory);
    const root = join(directory, "images");
    const shelf = await Shelf.open(root, options.maxImageSize ?? IMAGE_DEFAULTS.maxImageSize);
    await shelf.prune().catch((error: unknown) => {
      if (!isDiskFull(error)) throw error;
    });
    return new ImageStore(shelf, options);
  }

  /** Gives the image, pulled if the policy says so. Rejects with an `ImageError`, or with the signal's reason. */
  async ensure(name: string, options: EnsureOptions, signal: AbortSignal): Promise<Image> {
    const reference = parseReference(name);
    const { policy, holder, platforms = this.platforms } = options;
    return this.explaining(`cannot pull ${formatReference(reference)}`, signal, async () => {
      const known = this.known(reference, platforms);
      let image = known && policy !== "Always" ? await this.take(known, holder, signal) : undefined;
      if (image) return image;
      if (policy === "Never") {
        throw new ImageError(
          `${quote(name)} is not on this node, and the pull policy is Never`,
          "ErrImageNeverPull",
        );
      }
      options.onPull?.();
      // Again only if someone removed it in the moment between.
      while (!image) image = await this.take(await this.pull(reference, options, signal), holder, signal);
      return image;
    });
  }

  /** Adds the images in an OCI or `docker save` archive, and gives their names. */
  import(archive: AsyncIterable<Buffer>, options: ImportOptions, signal: AbortSignal): Promise<string[]> {
    const reference = options.name === undefined ? undefined : parseReference(options.name);
    const { onProgress = () => undefined } = options;
    return this.explaining("cannot import the archive", signal, async () => {
      const { importArchive } = await import("./archive");
      return importArchive(this.shelf, archive, { reference, platforms: this.platforms, onProgress }, signal);
    });
  }

  /** Copies the image's files into a directory that is empty or absent. A failure leaves it empty. */
  flatten({ layers }: Image, directory: string, signal: AbortSignal): Promise<void> {
    const { workspaces } = this.shelf;
    return this.explaining(`cannot copy the image to ${directory}`, signal, () =>
      workspaces.use("work", async (workspace) => {
        await workspaces.lease(
          workspace,
          layers.map((path) => this.shelf.layers.idAt(path)),
          signal,
        );
        const { flatten } = await import("./layer/flatten");
        await flatten(layers, directory, signal);
      }),
    );
  }

  /** The largest first, as a node's status has them. */
  list(): Promise<ListedImage[]> {
    return this.shelf.list();
  }

  /** Everyone who holds an image, so that a restarted agent can release the pods that are gone. */
  async holders(): Promise<Set<string>> {
    return new Set((await this.shelf.catalog.holds()).map(({ holder }) => holder));
  }

  /** Ends the holder's use of all its images. Safe to repeat. */
  async release(holder: string): Promise<void> {
    const { catalog } = this.shelf;
    for (const hold of await catalog.holds()) {
      if (hold.holder !== holder) continue;
      await catalog.markUsed(hold.id);
      await catalog.release(hold);
    }
  }

  /** Takes a name, or an id or its start. Of an image with several tags, a tag alone is removed. */
  remove(nameOrId: string): Promise<"removed" | "untagged"> {
    return removeByName(this.shelf, nameOrId);
  }

  /** If the disk is past the high threshold, removes unused images, least recently used first, and gives them. */
  freeSpace(): Promise<ListedImage[]> {
    return freeSpace(this.shelf, this.options);
  }

  /** What the name stands for here, unless that was chosen from an index for other platforms. */
  private known(reference: Reference, platforms: readonly Platform[]): NameRecord | undefined {
    const name = this.shelf.catalog.name(formatReference(reference));
    const image = name && this.shelf.find(name.id);
    if (!image || !name.isFromIndex) return image && name;
    const best = platforms[0]?.os;
    const isBest = image.os === best || (name.preferredOs ?? best) === best;
    return isBest && platforms.some((one) => samePlatform(one, image)) ? name : undefined;
  }

  private async take({ id, repoDigest }: NameRecord, holder: string | undefined, signal: AbortSignal) {
    const { catalog, workspaces } = this.shelf;
    if (holder !== undefined) await catalog.hold({ id, holder });
    await catalog.markUsed(id);
    await workspaces.removalsDone(signal);
    const record = this.shelf.find(id);
    return record && { ...this.shelf.imageOf(record), repoDigest };
  }

  private pull(reference: Reference, options: EnsureOptions, signal: AbortSignal): Promise<NameRecord> {
    const { credentials = [], platforms = this.platforms, onProgress } = options;
    const work = async (signal: AbortSignal, report: OnProgress) => {
      const { pull } = await import("./registry/pull");
      const known = this.known(reference, platforms);
      return pull(this.shelf, this.options, { reference, credentials, platforms, known, report }, signal);
    };
    // Nobody rides on another's login. Such pulls still share their layers.
    return this.pulls.join(JSON.stringify([reference, platforms, credentials]), work, signal, onProgress);
  }

  private async explaining<T>(what: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ImageError && error.reason !== "ErrImagePull") throw error;
      throw new ImageError(`${what}: ${isDiskFull(error) ? "the disk is full" : messageOf(error)}`);
    }
  }
}
