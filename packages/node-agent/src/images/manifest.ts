import { digestOf, isDigest } from "./digest";
import { ImageError, quote, SourceError } from "./errors";
import type { ImageConfig } from "./image";
import { formatPlatform, type Platform, samePlatform } from "./platform";

/** For manifests, configurations and whatever else is read into memory. */
export const DOCUMENT_BYTES_MAX = 8 * 2 ** 20;
const LAYERS_MAX = 256;
const INDEX_DEPTH_MAX = 4;

export const MANIFEST_TYPES = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
];

export interface Descriptor {
  readonly digest: string;
  readonly size: number;
  readonly platform?: Platform;
  readonly annotations?: Fields;
}

export interface LayerDescriptor extends Descriptor {
  /** The digest of the layer's tar, uncompressed. */
  readonly diffId: string;
}

/** All that there is to know of an image before its layers are fetched. */
export interface Blueprint {
  readonly id: string;
  readonly platform: Platform;
  readonly config: ImageConfig;
  readonly layers: readonly LayerDescriptor[];
  /** Whether its name stands for other platforms' images as well. */
  readonly isFromIndex: boolean;
  /** The system that a pull liked best, whether or not it got that. */
  readonly preferredOs?: string;
}

export type ReadDocument = (kind: "manifests" | "blobs", descriptor: Descriptor) => Promise<Buffer>;
type Fields = Readonly<Record<string, unknown>>;

/** Follows a manifest or an index to the image for the first of `platforms` that it has. */
export async function resolveImage(
  top: Buffer,
  platforms: readonly Platform[],
  read: ReadDocument,
): Promise<Blueprint> {
  const readVerified: ReadDocument = async (kind, descriptor) => {
    const bytes = await read(kind, descriptor);
    checkDigest(descriptor.digest, digestOf(bytes, descriptor.digest));
    return bytes;
  };
  let manifest = fields(parseJson(top, "the manifest"));
  let depth = 0;
  for (; manifest.manifests !== undefined; depth++) {
    if (depth === INDEX_DEPTH_MAX) throw new SourceError(`indexes are nested over ${depth} deep`);
    const chosen = choosePlatform(descriptors(manifest.manifests), platforms);
    manifest = fields(parseJson(await readVerified("manifests", chosen), "the manifest"));
  }
  if (manifest.schemaVersion === 1) {
    throw new SourceError("its manifest has Docker's retired schema 1; push it again with a current tool");
  }
  const type = text(fields(manifest.config).mediaType);
  if (type && !/image\.config|container\.image|octet-stream/.test(type)) {
    throw new ImageError(`it is no container image, but ${quote(type)}`);
  }
  const config = await readVerified("blobs", descriptor(manifest.config));
  return { ...parseConfig(config, descriptors(manifest.layers)), isFromIndex: depth > 0 };
}

export function checkDigest(expected: string, actual: string): void {
  if (actual !== expected) throw new SourceError(`wrong digest: expected ${expected}, but got ${actual}`);
}

export function choosePlatform(entries: readonly Descriptor[], wanted: readonly Platform[]): Descriptor {
  const matches = wanted.flatMap((one) =>
    entries.filter(({ platform }) => platform && samePlatform(platform, one)),
  );
  const chosen = matches[0] ?? entries.find(({ platform }) => !platform);
  if (chosen) return chosen;
  const offered = entries.flatMap(({ platform }) =>
    platform && platform.os !== "unknown" ? [platform] : [],
  );
  const spell = (platforms: readonly Platform[]) => platforms.map(formatPlatform).join(", ");
  throw new ImageError(`it has no image for ${spell(wanted)}, only for ${quote(spell(offered))}`);
}

export function parseConfig(bytes: Buffer, blobs: readonly Descriptor[]): Blueprint {
  const document = fields(parseJson(bytes, "the configuration"));
  const diffIds = list(fields(document.rootfs).diff_ids);
  if (blobs.length > LAYERS_MAX) throw new ImageError(`it has over ${LAYERS_MAX} layers`);
  if (diffIds.length !== blobs.length) {
    throw new SourceError(`its manifest has ${blobs.length} layers, but its configuration ${diffIds.length}`);
  }
  const { Entrypoint, Cmd, Env, User, WorkingDir, StopSignal } = fields(document.config);
  return {
    id: digestOf(bytes),
    platform: platformOf(document),
    config: {
      entrypoint: texts(Entrypoint),
      cmd: texts(Cmd),
      env: texts(Env),
      user: text(User),
      workingDir: text(WorkingDir),
      stopSignal: text(StopSignal),
    },
    layers: blobs.map((blob, at) => ({ ...blob, diffId: digest(diffIds[at]) })),
    isFromIndex: false,
  };
}

export function parseJson(bytes: Buffer, what: string): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    throw new SourceError(`${what} is not valid JSON`);
  }
}

export function descriptors(value: unknown): Descriptor[] {
  return list(value).map(descriptor);
}

function descriptor(value: unknown): Descriptor {
  const { size, platform, annotations } = fields(value);
  if (typeof size !== "number" || !Number.isSafeInteger(size) || size < 0) throw malformed("a size", size);
  return {
    digest: digest(fields(value).digest),
    size,
    platform: platform ? platformOf(fields(platform)) : undefined,
    annotations: fields(annotations),
  };
}

function platformOf({ os, architecture, variant }: Fields): Platform {
  const word = (value: unknown) => {
    if (!/^[\w.-]{0,32}$/.test(text(value) ?? "")) throw malformed("a platform", value);
    return text(value);
  };
  return { os: word(os) ?? "unknown", architecture: word(architecture) ?? "unknown", variant: word(variant) };
}

function malformed(expected: string, value: unknown): SourceError {
  const found = value === undefined ? "nothing" : JSON.stringify(value).slice(0, 100);
  return new SourceError(`the image is malformed: expected ${expected}, but found ${found}`);
}

function digest(value: unknown): string {
  if (isDigest(value)) return value;
  throw malformed("a digest", value);
}

// Tools write an absent value as null, as "" or not at all.

export function fields(value: unknown): Fields {
  if (typeof (value ?? {}) === "object" && !Array.isArray(value)) return (value ?? {}) as Fields;
  throw malformed("an object", value);
}

export function list(value: unknown): readonly unknown[] {
  if (Array.isArray(value ?? [])) return (value ?? []) as unknown[];
  throw malformed("a list", value);
}

export function text(value: unknown): string | undefined {
  if (typeof (value ?? "") === "string") return value ? (value as string) : undefined;
  throw malformed("a string", value);
}

export function texts(value: unknown): string[] {
  return list(value).map((item) => text(item) ?? "");
}
