import {
  jsonEqual,
  type PersistentVolume,
  PersistentVolumes,
  PROVISIONING_NODE_FIELD,
  provisioningNodeOfVolume,
  timestamp,
} from "@reddwarf/core";
import { validateImmutable } from "../../../validation/rules";
import { ageColumn, nameColumn } from "../../columns";
import type { Kind } from "../../kind";
import { roundToMillis } from "../../pod/resource-defaults";
import { unsupportedVolumeWarnings } from "../../unsupported";
import { accessModesCell, CLASS_COLUMNS, phaseColumn, volumeModeColumn } from "./columns";
import { defaultSources, SOURCE_NAMES } from "./sources";
import { validateVolumeSpec } from "./volume-spec";

export const persistentVolumeKind: Kind<PersistentVolume> = {
  resource: PersistentVolumes,
  shortNames: ["pv"],
  returnsDeleted: true,
  selectableFields: { [PROVISIONING_NODE_FIELD]: provisioningNodeOfVolume },

  setDefaults({ spec, status }) {
    spec.persistentVolumeReclaimPolicy ??= "Retain";
    spec.volumeMode ??= "Filesystem";
    roundToMillis(spec.capacity);
    defaultSources(spec);
    status.phase ??= "Pending";
  },
  prepareCreate(volume) {
    volume.status = { phase: "Pending", lastPhaseTransitionTime: timestamp() };
  },
  validate: ({ metadata, spec }, root) => validateVolumeSpec(spec, root.at("spec"), metadata.name),
  validateUpdate({ spec }, { spec: old }, root) {
    // The secret for expanding a volume may be added later.
    const csi = old.csi && { controllerExpandSecretRef: spec.csi?.controllerExpandSecretRef, ...old.csi };
    if (SOURCE_NAMES.some((name) => !jsonEqual(spec[name], name === "csi" ? csi : old[name]))) {
      root.at("spec").at("persistentvolumesource").forbidden("the source of a volume is immutable");
    }
    validateImmutable(spec, old, old.nodeAffinity ? ["volumeMode", "nodeAffinity"] : ["volumeMode"], root);
    if (old.volumeAttributesClassName !== undefined && spec.volumeAttributesClassName === undefined) {
      root.at("spec").at("volumeAttributesClassName").forbidden("may not be unset");
    }
  },
  warnings: ({ spec }) => unsupportedVolumeWarnings(spec),

  status: {
    prepare({ status }, { status: old }) {
      if (status.phase === old.phase) status.lastPhaseTransitionTime ??= old.lastPhaseTransitionTime;
      else if ([undefined, old.lastPhaseTransitionTime].includes(status.lastPhaseTransitionTime)) {
        status.lastPhaseTransitionTime = timestamp();
      }
    },
  },

  columns: [
    nameColumn,
    { name: "Capacity", description: "Its size.", cell: ({ spec }) => spec.capacity?.storage ?? "0" },
    {
      name: "Access Modes",
      description: "How it can be mounted.",
      cell: ({ spec }) => accessModesCell(spec.accessModes),
    },
    {
      name: "Reclaim Policy",
      description: "What becomes of it when released.",
      cell: ({ spec }) => spec.persistentVolumeReclaimPolicy ?? "",
    },
    phaseColumn,
    {
      name: "Claim",
      description: "The claim that it is bound to.",
      cell: ({ spec: { claimRef } }) =>
        claimRef ? `${claimRef.namespace ?? ""}/${claimRef.name ?? ""}` : "",
    },
    ...CLASS_COLUMNS,
    { name: "Reason", description: "Why it has failed.", cell: ({ status }) => status.reason ?? "" },
    ageColumn,
    volumeModeColumn,
  ],
};
