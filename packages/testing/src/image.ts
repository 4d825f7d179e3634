import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import type { Header } from "tar-stream";
import { findProgram } from "./host";

/** A name that ends in `/` is a directory. */
export interface TarFile extends Partial<Header> {
  readonly name: string;
  readonly content?: string | Buffer;
}

export interface TestBlob {
  readonly mediaType: string;
  readonly digest: string;
  readonly bytes: Buffer;
}

export interface TestLayer extends TestBlob {
  readonly diffId: string;
}

/** An image, or an index of several. */
export interface TestImage {
  readonly manifest: TestBlob;
  /** The configuration, and then the layers. */
  readonly blobs: readonly TestBlob[];
  readonly children: readonly TestImage[];
  readonly platform?: object;
}

export interface ImageOptions {
  /** As in an image's configuration: Entrypoint, Cmd, Env, User, WorkingDir, StopSignal. */
  readonly config?: object;
  readonly os?: string;
  readonly architecture?: string;
}

const OCI = "application/vnd.oci.image";

export async function packTar(files: readonly TarFile[]): Promise<Buffer> {
  const tar = (await import("tar-stream")).pack();
  for (const { content = "", ...header } of files) {
    const type = header.name.endsWith("/") ? "directory" : "file";
    tar.entry({ type, mtime: new Date("2020-01-01"), ...header }, content);
  }
  tar.finalize();
  return buffer(tar);
}

export function blobOf(mediaType: string, content: object): TestBlob {
  const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
  return { mediaType, bytes, digest: `sha256:${createHash("sha256").update(bytes).digest("hex")}` };
}

export function descriptorOf({ mediaType, digest, bytes }: TestBlob): object {
  return { mediaType, digest, size: bytes.length };
}

/** From files, or from a finished tar. "zstd" needs that program. */
export async function buildLayer(
  files: readonly TarFile[] | Buffer,
  compression: "gzip" | "zstd" | "none" = "gzip",
): Promise<TestLayer> {
  const tar = blobOf(`${OCI}.layer.v1.tar`, Buffer.isBuffer(files) ? files : await packTar(files));
  if (compression === "none") return { ...tar, diffId: tar.digest };
  const bytes =
    compression === "gzip"
      ? gzipSync(tar.bytes, { level: 1 })
      : execFileSync("zstd", { input: tar.bytes, maxBuffer: Infinity });
  return { ...blobOf(`${tar.mediaType}+${compression}`, bytes), diffId: tar.digest };
}

export function buildImage(layers: readonly TestLayer[], options: ImageOptions = {}): TestImage {
  const { os = "linux", architecture = process.arch === "x64" ? "amd64" : process.arch } = options;
  const rootfs = { type: "layers", diff_ids: layers.map(({ diffId }) => diffId) };
  const config = blobOf(`${OCI}.config.v1+json`, { os, architecture, config: options.config, rootfs });
  const manifest = manifestOf("manifest", { config: descriptorOf(config), layers: layers.map(descriptorOf) });
  return { manifest, blobs: [config, ...layers], children: [], platform: { os, architecture } };
}

export function buildIndex(children: readonly TestImage[]): TestImage {
  const manifests = children.map(({ manifest, platform }) => ({ ...descriptorOf(manifest), platform }));
  return { manifest: manifestOf("index", { manifests }), blobs: [], children };
}

function manifestOf(kind: "manifest" | "index", fields: object): TestBlob {
  const mediaType = `${OCI}.${kind}.v1+json`;
  return blobOf(mediaType, { schemaVersion: 2, mediaType, ...fields });
}

let busybox: Promise<TestLayer> | undefined;

/** Debian's busybox-static with all its commands and the users root and nobody, and `files` in a second layer. */
export async function busyboxImage(
  options: ImageOptions & { readonly files?: readonly TarFile[] } = {},
): Promise<TestImage> {
  const layers = [
    await (busybox ??= busyboxLayer()),
    ...(options.files ? [await buildLayer(options.files)] : []),
  ];
  return buildImage(layers, { ...options, config: { Cmd: ["sh"], Env: ["PATH=/bin"], ...options.config } });
}

function busyboxLayer(): Promise<TestLayer> {
  const program = findProgram("busybox") ?? "busybox";
  const commands = execFileSync(program, ["--list"], { encoding: "utf8" }).trim().split("\n");
  return buildLayer([
    ...["bin/", "etc/", "root/"].map((name) => ({ name })),
    { name: "tmp/", mode: 0o1777 },
    { name: "etc/passwd", content: "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n" },
    { name: "etc/group", content: "root:x:0:\nnogroup:x:65534:\n" },
    { name: "bin/busybox", mode: 0o755, content: readFileSync(program) },
    ...commands
      .filter((command) => command !== "busybox")
      .map((command) => ({ name: `bin/${command}`, type: "link" as const, linkname: "bin/busybox" })),
  ]);
}
