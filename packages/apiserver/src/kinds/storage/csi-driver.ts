import { type CSIDriver, CSIDrivers, type CSIDriverSpec } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import {
  eachItem,
  repeatFinder,
  validateImmutable,
  validateOneOf,
  validateRange,
} from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import type { Column, Kind } from "../kind";

const TOKEN_SECONDS_MIN = 600;
const TOKEN_SECONDS_MAX = 2 ** 32;

export const csiDriverKind: Kind<CSIDriver> = {
  resource: CSIDrivers,
  updateNeedsVersion: true,
  returnsDeleted: true,
  desiredState: ({ spec }) => spec,

  setDefaults({ spec }) {
    spec.attachRequired ??= true;
    spec.podInfoOnMount ??= false;
    spec.storageCapacity ??= false;
    spec.requiresRepublish ??= false;
    spec.seLinuxMount ??= false;
    spec.fsGroupPolicy ??= "ReadWriteOnceWithFSType";
    spec.volumeLifecycleModes ??= ["Persistent"];
    // Its feature is switched off in Kubernetes 1.34, which drops it too.
    spec.nodeAllocatableUpdatePeriodSeconds = undefined;
  },
  prepareCreate({ metadata }) {
    // Kubernetes counts this kind's generations from 0.
    metadata.generation = undefined;
  },
  validate({ spec }, root) {
    const field = root.at("spec");
    validateOneOf(spec.fsGroupPolicy, ["File", "None", "ReadWriteOnceWithFSType"], field.at("fsGroupPolicy"));
    for (const mode of spec.volumeLifecycleModes ?? [])
      validateOneOf(mode, ["Persistent", "Ephemeral"], field.at("volumeLifecycleModes"));
    validateTokenRequests(spec, field.at("tokenRequests"));
  },
  validateUpdate({ spec }, { spec: old }, root) {
    const field = root.at("spec");
    // Kubernetes spells the path so.
    if (spec.attachRequired !== old.attachRequired)
      field.at("attachedRequired").invalid(spec.attachRequired, "field is immutable");
    validateImmutable(spec, old, ["volumeLifecycleModes"], field);
  },

  columns: [
    nameColumn,
    flagColumn("AttachRequired", "attachRequired", "Whether its volumes must be attached."),
    flagColumn("PodInfoOnMount", "podInfoOnMount", "Whether it is told of the pod at a mount."),
    flagColumn("StorageCapacity", "storageCapacity", "Whether it publishes its free space."),
    {
      name: "TokenRequests",
      description: "The audiences of the tokens that it is given.",
      cell: ({ spec }) => spec.tokenRequests?.map(({ audience }) => audience).join() ?? "<unset>",
    },
    flagColumn(
      "RequiresRepublish",
      "requiresRepublish",
      "Whether its volumes are published again and again.",
    ),
    {
      name: "Modes",
      description: "The lifecycles that it supports.",
      cell: ({ spec }) => spec.volumeLifecycleModes?.join() ?? "",
    },
    ageColumn,
  ],
};

function validateTokenRequests({ tokenRequests }: CSIDriverSpec, list: Field): void {
  const isRepeat = repeatFinder();
  eachItem(tokenRequests, list, ({ audience, expirationSeconds }, field) => {
    if (isRepeat(audience)) field.at("audience").duplicate(audience);
    else
      validateRange(expirationSeconds, TOKEN_SECONDS_MIN, TOKEN_SECONDS_MAX, field.at("expirationSeconds"));
  });
}

function flagColumn(name: string, key: keyof CSIDriverSpec, description: string): Column<CSIDriver> {
  return { name, type: "boolean", description, cell: ({ spec }) => spec[key] === true };
}
