import type { Pod } from "./api/types.generated";

/** Keeps a deleted claim while a pod uses it. */
export const CLAIM_PROTECTION_FINALIZER = "kubernetes.io/pvc-protection";
/** Keeps a deleted volume while it is bound. */
export const VOLUME_PROTECTION_FINALIZER = "kubernetes.io/pv-protection";

/** The PersistentVolumeClaims of a pod, those made for it alone included. */
export function claimNamesOf({ metadata, spec }: Pod): string[] {
  return (spec.volumes ?? []).flatMap(({ name, ephemeral, persistentVolumeClaim }) =>
    ephemeral ? `${metadata.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
}
