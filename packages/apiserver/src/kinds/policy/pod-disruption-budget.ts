import { type PodDisruptionBudget, PodDisruptionBudgets } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { validateLabelSelector } from "../../validation/label-selector";
import { checkPathSegment } from "../../validation/metadata";
import { validateConditions, validateNotNegative, validateOneOf } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";

export const podDisruptionBudgetKind: Kind<PodDisruptionBudget> = {
  resource: PodDisruptionBudgets,
  shortNames: ["pdb"],
  checkName: checkPathSegment,
  takesAnyFinalizer: true,
  updateNeedsVersion: true,
  desiredState: ({ spec }) => spec,

  validate({ spec }, root) {
    const field = root.at("spec");
    if (spec.minAvailable !== undefined && spec.maxUnavailable !== undefined) {
      field.invalid(spec, "minAvailable and maxUnavailable cannot both be set");
    }
    validateShare(spec.minAvailable, field.at("minAvailable"));
    validateShare(spec.maxUnavailable, field.at("maxUnavailable"));
    validateLabelSelector(spec.selector, field.at("selector"));
    validateOneOf(
      spec.unhealthyPodEvictionPolicy,
      ["AlwaysAllow", "IfHealthyBudget"],
      field.at("unhealthyPodEvictionPolicy"),
    );
  },

  status: {
    validate({ status }, _old, root) {
      const field = root.at("status");
      validateConditions(status.conditions, field.at("conditions"));
      for (const key of ["disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods"] as const) {
        validateNotNegative(status[key], field.at(key));
      }
    },
  },
  columns: [
    nameColumn,
    {
      name: "Min Available",
      description: "The pods that must stay.",
      cell: ({ spec }) => String(spec.minAvailable ?? "N/A"),
    },
    {
      name: "Max Unavailable",
      description: "The pods that may be missing.",
      cell: ({ spec }) => String(spec.maxUnavailable ?? "N/A"),
    },
    {
      name: "Allowed Disruptions",
      type: "integer",
      description: "The pods that may be evicted now.",
      cell: ({ status }) => status.disruptionsAllowed,
    },
    ageColumn,
  ],
};

function validateShare(share: number | string | undefined, field: Field): void {
  if (typeof share !== "string") validateNotNegative(share, field);
  else if (!/^\d+%$/.test(share) || parseInt(share) > 100)
    field.invalid(share, "must be a number, or a percentage up to 100%");
}
