import type { EnvVarSource, PersistentVolumeClaimSpec, ProjectedVolumeSource, Volume } from "@reddwarf/core";
import { roundToMillis } from "./resource-defaults";

const FILE_MODE = 0o644;
const TOKEN_SECONDS = 3600;

export const SOURCE_DEFAULTS: { readonly [Source in keyof Volume]?: Partial<Volume[Source]> } = {
  hostPath: { type: "" },
  secret: { defaultMode: FILE_MODE },
  configMap: { defaultMode: FILE_MODE },
  downwardAPI: { defaultMode: FILE_MODE },
  projected: { defaultMode: FILE_MODE },
  iscsi: { iscsiInterface: "default" },
  rbd: { pool: "rbd", user: "admin", keyring: "/etc/ceph/keyring" },
  azureDisk: { cachingMode: "ReadWrite", fsType: "ext4", readOnly: false, kind: "Shared" },
  scaleIO: { storageMode: "ThinProvisioned", fsType: "xfs" },
};

export type VolumeSourceName = Exclude<keyof Volume, "name">;

/** A valid volume has exactly one. */
export function sourcesOf(volume: Volume): VolumeSourceName[] {
  return (Object.keys(volume) as (keyof Volume)[]).filter(
    (key): key is VolumeSourceName => key !== "name" && volume[key] !== undefined,
  );
}

export function defaultVolume(volume: Volume): void {
  const sources = sourcesOf(volume);
  if (sources.length === 0) volume.emptyDir = {};
  for (const name of sources) {
    const source = volume[name] as Record<string, unknown>;
    for (const [key, value] of Object.entries(SOURCE_DEFAULTS[name] ?? {})) source[key] ??= value;
  }
  volume.downwardAPI?.items?.forEach(defaultDownwardRefs);
  if (volume.projected) defaultProjections(volume.projected);
  if (volume.ephemeral?.volumeClaimTemplate) defaultClaimSpec(volume.ephemeral.volumeClaimTemplate.spec);
}

export function defaultDownwardRefs({ fieldRef }: Pick<EnvVarSource, "fieldRef">): void {
  if (fieldRef) fieldRef.apiVersion ??= "v1";
}

export function defaultClaimSpec(spec: PersistentVolumeClaimSpec): void {
  spec.volumeMode ??= "Filesystem";
  roundToMillis(spec.resources?.limits);
  roundToMillis(spec.resources?.requests);
}

function defaultProjections(projected: ProjectedVolumeSource): void {
  // An empty list comes back from Kubernetes' store as null.
  if (projected.sources?.length === 0) Object.assign(projected, { sources: null });
  for (const { downwardAPI, serviceAccountToken } of projected.sources ?? []) {
    downwardAPI?.items?.forEach(defaultDownwardRefs);
    if (serviceAccountToken) serviceAccountToken.expirationSeconds ??= TOKEN_SECONDS;
  }
}
