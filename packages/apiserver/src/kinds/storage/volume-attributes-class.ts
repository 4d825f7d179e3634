import { jsonEqual, type VolumeAttributesClass, VolumeAttributesClasses } from "@reddwarf/core";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { validateParameters, validateProvisioner } from "./parameters";

export const volumeAttributesClassKind: Kind<VolumeAttributesClass> = {
  resource: VolumeAttributesClasses,
  shortNames: ["vac"],
  returnsDeleted: true,

  validate({ driverName, parameters }, root) {
    validateProvisioner(driverName, root.at("driverName"));
    if (!parameters) root.at("parameters").required("at least one parameter");
    validateParameters(parameters, root.at("parameters"));
  },
  validateUpdate(attributes, old, root) {
    for (const key of ["driverName", "parameters"] as const) {
      if (!jsonEqual(attributes[key], old[key])) root.at(key).forbidden("may not be changed");
    }
  },

  columns: [
    nameColumn,
    { name: "DriverName", description: "The driver that it is for.", cell: ({ driverName }) => driverName },
    ageColumn,
  ],
};
