import {
  CLAIM_PROTECTION_FINALIZER,
  PersistentVolumeClaims,
  PersistentVolumes,
  type Resource,
  VOLUME_PROTECTION_FINALIZER,
} from "@reddwarf/core";
import type { AdmissionPlugin } from "./admission";

const FINALIZERS = new Map<Resource, string>([
  [PersistentVolumeClaims, CLAIM_PROTECTION_FINALIZER],
  [PersistentVolumes, VOLUME_PROTECTION_FINALIZER],
]);

/** Gives new claims and volumes a finalizer, which the controller takes off once they are deleted and unused. */
export const storageProtection: AdmissionPlugin = {
  mutate({ operation, resource, object: { metadata } }) {
    const finalizer = operation === "create" && FINALIZERS.get(resource);
    if (finalizer && !metadata.finalizers?.includes(finalizer)) (metadata.finalizers ??= []).push(finalizer);
  },
};
