import { checkDnsSubdomain, CSIStorageCapacities, type CSIStorageCapacity } from "@reddwarf/core";
import { validateLabelSelector } from "../../validation/label-selector";
import { validateImmutable, validateNotNegative } from "../../validation/rules";
import { createdAtColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";

export const csiStorageCapacityKind: Kind<CSIStorageCapacity> = {
  resource: CSIStorageCapacities,
  updateNeedsVersion: true,

  validate({ nodeTopology, storageClassName, capacity }, root) {
    validateLabelSelector(nodeTopology, root.at("nodeTopology"));
    root.at("storageClassName").check(storageClassName, checkDnsSubdomain);
    validateNotNegative(capacity, root.at("capacity"));
  },
  validateUpdate: (capacity, old, root) =>
    validateImmutable(capacity, old, ["nodeTopology", "storageClassName"], root),

  columns: [nameColumn, createdAtColumn],
};
