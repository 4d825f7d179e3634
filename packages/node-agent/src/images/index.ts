export { type Credential, credentialsFromSecret } from "./credentials";
export { ImageError, type ImageErrorReason } from "./errors";
export type { Image, ImageConfig, LayerProgress, ListedImage } from "./image";
export { hostPlatforms, type Platform } from "./platform";
export { type EnsureOptions, ImageStore, type StoreOptions } from "./store";
