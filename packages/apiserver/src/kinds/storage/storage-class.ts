import {
  checkQualifiedName,
  isDefaultStorageClass,
  jsonEqual,
  type StorageClass,
  StorageClasses,
  type TopologySelectorTerm,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { eachItem, repeatFinder, validateImmutable, validateOneOf } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { validateParameters, validateProvisioner } from "./parameters";

export const storageClassKind: Kind<StorageClass> = {
  resource: StorageClasses,
  shortNames: ["sc"],
  returnsDeleted: true,

  setDefaults(storageClass) {
    storageClass.reclaimPolicy ??= "Delete";
    storageClass.volumeBindingMode ??= "Immediate";
  },
  validate({ provisioner, parameters, reclaimPolicy, volumeBindingMode, allowedTopologies }, root) {
    validateProvisioner(provisioner, root.at("provisioner"));
    validateParameters(parameters, root.at("parameters"));
    if (reclaimPolicy) validateOneOf(reclaimPolicy, ["Delete", "Retain"], root.at("reclaimPolicy"));
    validateOneOf(volumeBindingMode, ["Immediate", "WaitForFirstConsumer"], root.at("volumeBindingMode"));
    validateTopologies(allowedTopologies, root.at("allowedTopologies"));
  },
  validateUpdate(storageClass, old, root) {
    for (const key of ["parameters", "provisioner", "reclaimPolicy"] as const) {
      if (!jsonEqual(storageClass[key], old[key])) root.at(key).forbidden("may not be changed");
    }
    validateImmutable(storageClass, old, ["volumeBindingMode"], root);
  },

  columns: [
    {
      ...nameColumn,
      cell: ({ metadata }) => metadata.name + (isDefaultStorageClass({ metadata }) ? " (default)" : ""),
    },
    { name: "Provisioner", description: "What makes its volumes.", cell: ({ provisioner }) => provisioner },
    {
      name: "ReclaimPolicy",
      description: "What becomes of a released volume.",
      cell: ({ reclaimPolicy }) => reclaimPolicy ?? "",
    },
    {
      name: "VolumeBindingMode",
      description: "When claims are bound.",
      cell: ({ volumeBindingMode }) => volumeBindingMode ?? "",
    },
    {
      name: "AllowVolumeExpansion",
      description: "Whether its volumes can grow.",
      cell: ({ allowVolumeExpansion }) => allowVolumeExpansion ?? false,
    },
    ageColumn,
  ],
};

function validateTopologies(terms: readonly TopologySelectorTerm[] | undefined, list: Field): void {
  const isRepeatedTerm = repeatFinder();
  eachItem(terms, list, ({ matchLabelExpressions = [] }, term) => {
    const expressions = term.at("matchLabelExpressions");
    const isRepeatedKey = repeatFinder();
    const spelled: string[] = [];
    eachItem(matchLabelExpressions, expressions, ({ key, values }, field) => {
      field.at("key").check(key, checkQualifiedName);
      if (isRepeatedKey(key)) field.at("key").duplicate(key);
      const sorted = (values as string[] | null)?.toSorted() ?? [];
      if (sorted.length === 0) field.at("values").required();
      const isRepeatedValue = repeatFinder();
      eachItem(values, field.at("values"), (value, item) => {
        if (isRepeatedValue(value)) item.duplicate(value);
      });
      spelled.push(JSON.stringify([key, sorted]));
    });
    // Kubernetes takes an empty term for a repeated one.
    if (spelled.length === 0 || isRepeatedTerm(spelled.sort().join())) expressions.duplicate("");
  });
}
