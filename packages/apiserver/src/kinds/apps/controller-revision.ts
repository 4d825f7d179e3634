import { controllerOf, type ControllerRevision, ControllerRevisions, isJsonObject } from "@reddwarf/core";
import { validateImmutable, validateNotNegative } from "../../validation/rules";
import { ageColumn, nameColumn, NONE } from "../columns";
import type { Kind } from "../kind";

export const controllerRevisionKind: Kind<ControllerRevision> = {
  resource: ControllerRevisions,

  validate({ revision }, root) {
    validateNotNegative(revision, root.at("revision"));
  },
  validateCreate({ data }, root) {
    if (!isJsonObject(data)) root.at("data").required("must be an object");
  },
  validateUpdate: (revision, old, root) => validateImmutable(revision, old, ["data"], root),

  columns: [
    nameColumn,
    { name: "Controller", description: "The object whose state it records.", cell: controllerCell },
    {
      name: "Revision",
      description: "Its place in that object's history.",
      cell: ({ revision }) => revision,
    },
    ageColumn,
  ],
};

function controllerCell(revision: ControllerRevision): string {
  const owner = controllerOf(revision);
  if (!owner) return NONE;
  const group = owner.apiVersion.split("/").slice(0, -1);
  return `${[owner.kind.toLowerCase(), ...group].join(".")}/${owner.name}`;
}
