import { type Json, type Pod, Pods } from "@reddwarf/core";
import { type Manifest, readManifest } from "../../codec/manifest";
import { validateObject } from "../../rest/validate";
import { podKind } from "./pod";

/** A pod from a file, with the defaults and the checks that the API would give it, short of admission. */
export function readPodManifest(document: Json): Manifest<Pod> {
  const manifest = readManifest(Pods, document);
  const pod = manifest.object;
  const { metadata } = pod;
  metadata.namespace ||= "default";
  if (metadata.generateName) metadata.name ||= `${metadata.generateName}xxxxx`;
  podKind.setDefaults?.(pod);
  validateObject(podKind, pod, undefined, (root) => podKind.validate?.(pod, root));
  return manifest;
}
