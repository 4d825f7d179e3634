import {
  checkDnsSubdomain,
  type VolumeAttachment,
  VolumeAttachments,
  type VolumeAttachmentSource,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { requireText, validateImmutable, validateLength } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import { defaultSources } from "../core/volume/sources";
import { validateInlineVolumeSpec } from "../core/volume/volume-spec";
import { ALL_METADATA, type Kind } from "../kind";
import { validateDriverName } from "./parameters";

const METADATA_BYTES_MAX = 256 * 1024;
const MESSAGE_BYTES_MAX = 1024;

export const volumeAttachmentKind: Kind<VolumeAttachment> = {
  resource: VolumeAttachments,
  updateNeedsVersion: true,
  returnsDeleted: true,

  setDefaults({ spec: { source }, status }) {
    if (source.inlineVolumeSpec) defaultSources(source.inlineVolumeSpec);
    // The feature of error codes is switched off in Kubernetes 1.34, which drops them too.
    for (const error of [status.attachError, status.detachError]) if (error) error.errorCode = undefined;
  },
  validate({ spec }, root) {
    const field = root.at("spec");
    validateDriverName(spec.attacher, field.at("attacher"));
    validateSource(spec.source, field.at("source"));
    field.at("nodeName").check(spec.nodeName, checkDnsSubdomain);
  },
  validateUpdate: (attachment, old, root) => validateImmutable(attachment, old, ["spec"], root),

  status: {
    keptMetadata: ALL_METADATA,
    validate({ status }, _old, root) {
      const field = root.at("status");
      validateLength(
        Object.entries(status.attachmentMetadata ?? {})
          .flat()
          .join(""),
        METADATA_BYTES_MAX,
        field.at("attachmentMetadata"),
      );
      for (const key of ["attachError", "detachError"] as const)
        validateLength(status[key]?.message, MESSAGE_BYTES_MAX, field.at(key).at("message"));
    },
  },
  columns: [
    nameColumn,
    {
      name: "Attacher",
      format: "name",
      description: "The driver that attaches it.",
      cell: ({ spec }) => spec.attacher,
    },
    { name: "PV", description: "The volume.", cell: ({ spec }) => spec.source.persistentVolumeName ?? "" },
    { name: "Node", description: "The node.", cell: ({ spec }) => spec.nodeName },
    {
      name: "Attached",
      type: "boolean",
      description: "Whether it is done.",
      cell: ({ status }) => status.attached,
    },
    ageColumn,
  ],
};

function validateSource(
  { persistentVolumeName, inlineVolumeSpec }: VolumeAttachmentSource,
  field: Field,
): void {
  const exactlyOne = "exactly one of inlineVolumeSpec and persistentVolumeName";
  if (persistentVolumeName !== undefined) {
    if (inlineVolumeSpec) field.forbidden(`must have ${exactlyOne}`);
    else requireText(persistentVolumeName, field.at("persistentVolumeName"));
    field.at("persistentVolumeName").check(persistentVolumeName, checkDnsSubdomain);
  } else if (inlineVolumeSpec) {
    validateInlineVolumeSpec(inlineVolumeSpec, field.at("inlineVolumeSpec"));
  } else {
    field.required(exactlyOne);
  }
}
