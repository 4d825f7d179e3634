import {
  type PersistentVolumeClaim,
  PersistentVolumeClaims,
  Quantity,
  STORAGE_CLASS_ANNOTATION,
  StorageClasses,
} from "@reddwarf/core";
import { lookUp } from "../kinds/storage";

import type { Store } from "../store/store";
import { type AdmissionPlugin, refuse, writes } from "./admission";

const sizeOf = ({ spec }: PersistentVolumeClaim) => Quantity.parse(spec.resources?.requests?.storage ?? 0);

/** A claim grows only where its StorageClass says that volumes can. */
export function claimResize(store: Store): AdmissionPlugin {
  return {
    validate(attempt) {
      if (!writes(attempt, PersistentVolumeClaims)) return;
      const { object, old } = attempt;
      if (!old || sizeOf(object).compare(sizeOf(old)) <= 0) return;
      const name = old.metadata.annotations?.[STORAGE_CLASS_ANNOTATION] ?? old.spec.storageClassName;
      if (name && lookUp(store, StorageClasses, { name })?.allowVolumeExpansion) return;
      refuse(attempt, "only a claim whose StorageClass has allowVolumeExpansion can grow");
    },
  };
}
