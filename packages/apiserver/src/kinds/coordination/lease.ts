import { type Lease, Leases } from "@reddwarf/core";
import { validateNotNegative, validatePositive } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";

export const leaseKind: Kind<Lease> = {
  resource: Leases,
  takesAnyFinalizer: true,
  createsOnUpdate: true,
  updateNeedsVersion: true,

  setDefaults({ spec }) {
    // Coordinated leader election is switched off in Kubernetes 1.34, which drops its fields too.
    spec.strategy = spec.preferredHolder = undefined;
  },
  validate({ spec }, root) {
    validatePositive(spec.leaseDurationSeconds, root.at("spec").at("leaseDurationSeconds"));
    validateNotNegative(spec.leaseTransitions, root.at("spec").at("leaseTransitions"));
  },

  columns: [
    nameColumn,
    { name: "Holder", description: "Who holds the lease.", cell: ({ spec }) => spec.holderIdentity ?? "" },
    ageColumn,
  ],
};
