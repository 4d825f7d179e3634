// What the tables of volumes and of claims have in common.
import { type PersistentVolume, type PersistentVolumeClaim, STORAGE_CLASS_ANNOTATION } from "@reddwarf/core";
import type { Column } from "../../kind";

type Either = PersistentVolume | PersistentVolumeClaim;

const UNSET = "<unset>";
const SHORT_MODES = {
  ReadWriteOnce: "RWO",
  ReadOnlyMany: "ROX",
  ReadWriteMany: "RWX",
  ReadWriteOncePod: "RWOP",
};

export function accessModesCell(modes: readonly string[] = []): string {
  return Object.entries(SHORT_MODES)
    .flatMap(([mode, short]) => (modes.includes(mode) ? short : []))
    .join();
}

export const phaseColumn: Column<Either> = {
  name: "Status",
  description: "Its phase.",
  cell: ({ metadata, status }) => (metadata.deletionTimestamp ? "Terminating" : (status.phase ?? "")),
};

export const CLASS_COLUMNS: readonly Column<Either>[] = [
  {
    name: "StorageClass",
    description: "Its StorageClass.",
    cell: ({ metadata, spec }) =>
      metadata.annotations?.[STORAGE_CLASS_ANNOTATION] ?? spec.storageClassName ?? "",
  },
  {
    name: "VolumeAttributesClass",
    description: "Its VolumeAttributesClass.",
    cell: ({ spec }) => spec.volumeAttributesClassName ?? UNSET,
  },
];

export const volumeModeColumn: Column<Either> = {
  name: "VolumeMode",
  wide: true,
  description: "Filesystem or Block.",
  cell: ({ spec }) => spec.volumeMode ?? UNSET,
};
