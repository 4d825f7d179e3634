import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type ControllerContext, type EventNote, pause } from "@reddwarf/client";
import { type Container, type ContainerImage, type Pod, Secrets } from "@reddwarf/core";
import type { Credential, Image, ImageStore, Platform } from "../images";
import type { ImageFlags } from "../images/flags";
import type { RootFileSystem, Runtime } from "../runtimes/runtime";
import { WaitingError } from "./state";
import type { PodTally } from "./tally";

/** An image, ready for the runtime. */
export interface PodImage {
  readonly id: string;
  readonly root: RootFileSystem;
  readonly entrypoint: readonly string[];
  readonly cmd: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly user?: string;
  readonly workingDir?: string;
  readonly stopSignal?: string;
}

export interface ImageRequest {
  readonly pod: Pod;
  readonly container: Container;
  /** Decides which is taken of an image that is published for several systems. */
  readonly brand: string;
  readonly record: (type: EventNote["type"], reason: string, message: string) => void;
  readonly signal: AbortSignal;
}

const HOST_IMAGE_NAME = /^reddwarf\.io\/host(:latest)?$/;
const HOST_IMAGE: PodImage = {
  id: "reddwarf.io/host",
  root: { kind: "host" },
  entrypoint: [],
  cmd: ["sh"],
  env: {},
};
const DISK_CHECK_EVERY_MS = 300_000;
/** As a kubelet has them. Every watcher of Nodes gets the list. */
const LISTED_MAX = { images: 50, names: 5 };

/** Gets pods their images, and keeps those from being removed. The store is loaded when it is first needed. */
export class PodImages {
  private opened: Promise<ImageStore> | undefined;
  private listing: { readonly changedAtMs: number; readonly images: ContainerImage[] } | undefined;

  constructor(
    private readonly flags: ImageFlags,
    private readonly host: { readonly directory: string; readonly runtime: Runtime },
    private readonly api: ControllerContext,
    private readonly tally: PodTally,
  ) {}

  /** Rejects with a WaitingError. */
  async ensure(request: ImageRequest): Promise<PodImage> {
    const { image: name = "" } = request.container;
    if (!this.host.runtime.features.has("processes")) return { ...HOST_IMAGE, id: name };
    if (HOST_IMAGE_NAME.test(name)) return HOST_IMAGE;
    const { ImageError } = await import("../images");
    try {
      const store = await this.store();
      return podImageOf(await this.fetch(store, name, request), store, request.signal);
    } catch (error) {
      throw error instanceof ImageError ? new WaitingError(error.reason, error.message) : error;
    }
  }

  /** For the Node's status. `reddwarf image` changes the store too, so the disk is asked whether it has changed. */
  async listed(): Promise<ContainerImage[]> {
    const names = statSync(join(this.host.directory, "images", "names"), { throwIfNoEntry: false });
    if (!names) return [];
    if (this.listing?.changedAtMs !== names.ctimeMs) {
      const images = (await (await this.store()).list())
        .filter((image) => image.names.length > 0)
        .slice(0, LISTED_MAX.images)
        .map((image) => ({ names: image.names.slice(0, LISTED_MAX.names), sizeBytes: image.sizeBytes }));
      this.listing = { changedAtMs: names.ctimeMs, images };
    }
    return this.listing.images;
  }

  async release(uid: string): Promise<void> {
    await (await this.opened)?.release(uid);
  }

  async releaseAllBut(uids: ReadonlySet<string>): Promise<void> {
    if (!existsSync(join(this.host.directory, "images"))) return;
    const store = await this.store();
    for (const holder of await store.holders()) if (!uids.has(holder)) await store.release(holder);
  }

  private async fetch(store: ImageStore, name: string, request: ImageRequest): Promise<Image> {
    const { pod, container, record, signal } = request;
    const pull: { sinceMs?: number; result: "succeeded" | "failed" } = { result: "failed" };
    const onPull = () => {
      pull.sinceMs = Date.now();
      record("Normal", "Pulling", `Pulling image "${name}"`);
    };
    const platforms = await this.platformsFor(request.brand);
    const options = { policy: container.imagePullPolicy, holder: pod.metadata.uid, platforms, onPull };
    try {
      const image = await store.ensure(name, { ...options, credentials: await this.logins(request) }, signal);
      const message = pull.sinceMs
        ? `Successfully pulled image "${name}" in ${(Date.now() - pull.sinceMs) / 1000}s. Image size: ${image.sizeBytes} bytes.`
        : `Container image "${name}" already present on machine`;
      record("Normal", "Pulled", message);
      pull.result = "succeeded";
      return image;
    } finally {
      if (pull.sinceMs && !signal.aborted) this.tally.pulled(pull.result, (Date.now() - pull.sinceMs) / 1000);
      if (pull.sinceMs) void this.freeSpace(store);
    }
  }

  /** The other systems follow, so that an image for the wrong one is explained rather than not found. */
  private async platformsFor(brand: string): Promise<Platform[] | undefined> {
    const best = this.host.runtime.systemOf?.(brand);
    if (!best) return undefined;
    const [own] = (await import("../images")).hostPlatforms();
    return own && [...new Set([best, "illumos", "linux"])].map((os) => ({ ...own, os }));
  }

  /** A Secret that can't be used is passed over, since the pull may succeed without it. */
  private async logins({ pod, record }: ImageRequest): Promise<Credential[]> {
    const { credentialsFromSecret } = await import("../images");
    const { namespace } = pod.metadata;
    const logins = (pod.spec.imagePullSecrets ?? []).map(async ({ name = "" }) => {
      try {
        return credentialsFromSecret(await this.api.client.get(Secrets, { namespace, name }));
      } catch (error) {
        const message = `Unable to use the image pull secret "${name}": ${(error as Error).message}`;
        record("Warning", "FailedToRetrieveImagePullSecret", message);
        return [];
      }
    });
    return (await Promise.all(logins)).flat();
  }

  private store(): Promise<ImageStore> {
    return (this.opened ??= this.open().catch((error: unknown) => {
      this.opened = undefined;
      throw error;
    }));
  }

  private async open(): Promise<ImageStore> {
    const { ImageStore } = await import("../images");
    const store = await ImageStore.open({ ...this.flags, dataDir: dirname(this.host.directory) });
    void this.watchDisk(store);
    return store;
  }

  /** No event tells that a disk is filling. */
  private async watchDisk(store: ImageStore): Promise<void> {
    const { signal } = this.api;
    for (;;) {
      await pause(DISK_CHECK_EVERY_MS, signal);
      if (signal.aborted) return;
      await this.freeSpace(store);
    }
  }

  private async freeSpace(store: ImageStore): Promise<void> {
    const { logger } = this.api;
    try {
      for (const { names } of await store.freeSpace()) logger.info({ names }, "removed an unused image");
    } catch (error) {
      logger.warn({ error: String(error) }, "could not remove unused images");
    }
  }
}

function podImageOf(image: Image, store: ImageStore, signal: AbortSignal): PodImage {
  const variables = image.config.env.map((entry): [string, string] => {
    const [name = "", ...value] = entry.split("=");
    return [name, value.join("=")];
  });
  return {
    ...image.config,
    id: image.repoDigest ?? image.id,
    env: Object.fromEntries(variables),
    root: {
      kind: "image",
      os: image.os,
      layers: image.layers,
      copyTo: (directory) => store.flatten(image, directory, signal),
    },
  };
}
