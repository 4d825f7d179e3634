import { descriptorOf, packTar, type TestBlob, type TestImage } from "./image";

/** Every blob and manifest of an image. */
export function partsOf({ manifest, blobs, children }: TestImage): TestBlob[] {
  return [...children.flatMap(partsOf), ...blobs, manifest];
}

/** What `reddwarf image import` takes: an OCI layout in a tar, with the images under these names. */
export function ociArchive(images: Readonly<Record<string, TestImage>>): Promise<Buffer> {
  const manifests = Object.entries(images).map(([name, { manifest }]) => ({
    ...descriptorOf(manifest),
    annotations: { "org.opencontainers.image.ref.name": name },
  }));
  return packTar([
    ...Object.values(images)
      .flatMap(partsOf)
      .map(({ digest, bytes }) => ({ name: `blobs/${digest.replace(":", "/")}`, content: bytes })),
    { name: "index.json", content: JSON.stringify({ schemaVersion: 2, manifests }) },
    { name: "oci-layout", content: JSON.stringify({ imageLayoutVersion: "1.0.0" }) },
  ]);
}
