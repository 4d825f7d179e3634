import type { Platform } from "./platform";

/** How an image asks to be run. */
export interface ImageConfig {
  readonly entrypoint: readonly string[];
  readonly cmd: readonly string[];
  /** Each is `NAME=value`. */
  readonly env: readonly string[];
  /** `user` or `user:group`, by name or by number. */
  readonly user?: string;
  readonly workingDir?: string;
  readonly stopSignal?: string;
}

export interface Image extends Platform {
  /** The digest of the image's configuration. */
  readonly id: string;
  /** `registry/repository@digest`. An image from a `docker save` archive may have none. */
  readonly repoDigest?: string;
  /** Unpacked, with the layers that it shares. */
  readonly sizeBytes: number;
  readonly config: ImageConfig;
  /**
   * Read-only directories, the lowest first. For root on Linux they are in overlayfs' format, and `lowerdir`
   * takes them in reverse. Everyone else uses `flatten`.
   */
  readonly layers: readonly string[];
}

export interface ListedImage extends Omit<Image, "repoDigest"> {
  /** Full names, by digest and by tag. */
  readonly names: readonly string[];
  readonly lastUsed: Date;
  /** Who uses it: see `EnsureOptions.holder`. */
  readonly holders: readonly string[];
}

export interface LayerProgress {
  readonly digest: string;
  readonly phase: "waiting" | "downloading" | "unpacking" | "done";
  /** Of the layer as it was published, in this phase. */
  readonly doneBytes: number;
  readonly totalBytes: number;
}

export type OnProgress = (progress: LayerProgress) => void;
