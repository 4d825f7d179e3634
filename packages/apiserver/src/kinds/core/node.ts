import { checkLabelValue, checkQualifiedName, jsonEqual, type Node, Nodes, type Taint } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkCidr, parseCidr } from "../../validation/network";
import { validateAmount } from "../../validation/resource-lists";
import { eachItem, repeatFinder, requireOneOf, validatePositive } from "../../validation/rules";
import type { Kind } from "../kind";
import { roundToMillis } from "../pod/resource-defaults";
import { NODE_COLUMNS } from "./node-columns";

const TAINT_EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

export const nodeKind: Kind<Node> = {
  resource: Nodes,
  shortNames: ["no"],

  setDefaults({ spec, status }) {
    // Where the two disagree, the older field wins: a client that sets it may not know of the list.
    if (spec.podCIDR && spec.podCIDR !== spec.podCIDRs?.[0]) spec.podCIDRs = [spec.podCIDR];
    spec.podCIDR = spec.podCIDRs?.[0];
    // Nothing has been configured through these since Kubernetes 1.24.
    spec.configSource = status.config = undefined;
    roundToMillis(status.capacity);
    roundToMillis(status.allocatable);
    if (status.capacity) status.allocatable ??= { ...status.capacity };
  },

  // Taints and swap are reported under `metadata`, as Kubernetes does.
  validate(node, root) {
    validateTaints(node.spec.taints, root.at("metadata").at("taints"));
    validatePodCidrs(node.spec.podCIDRs ?? [], root.at("spec").at("podCIDRs"));
    validateResources(node, root.at("status"));
    validatePositive(
      node.status.nodeInfo?.swap?.capacity,
      root.at("metadata").at("nodeSwapStatus").at("capacity"),
    );
  },
  validateUpdate({ spec }, { spec: old }, root) {
    for (const key of ["podCIDRs", "providerID"] as const) {
      if (old[key] && !jsonEqual(spec[key], old[key]))
        root.at("spec").at(key).forbidden("may not change once it is set");
    }
    if (spec.externalID !== old.externalID) root.at("spec").at("externalID").forbidden("may not be updated");
  },
  warnings: ({ spec }) => (spec.externalID ? ["spec.externalID is deprecated, and nothing reads it"] : []),

  status: {
    keptOnCreate: true,
    validate(node, _old, root) {
      validateResources(node, root.at("status"));
      const isRepeat = repeatFinder();
      eachItem(node.status.addresses, root.at("status").at("addresses"), (entry, field) => {
        if (isRepeat(`${entry.type} ${entry.address}`)) field.duplicate(entry);
      });
    },
  },
  selectableFields: { "spec.unschedulable": ({ spec }) => String(spec.unschedulable ?? false) },
  columns: NODE_COLUMNS,
};

function validateTaints(taints: readonly Taint[] | undefined, list: Field): void {
  const isRepeat = repeatFinder();
  eachItem(taints, list, (taint, field) => {
    field.at("key").check(taint.key, checkQualifiedName);
    field.at("value").check(taint.value ?? "", checkLabelValue);
    requireOneOf(taint.effect, TAINT_EFFECTS, field.at("effect"));
    if (isRepeat(`${taint.key}:${taint.effect}`)) field.duplicate(taint);
  });
}

function validatePodCidrs(ranges: readonly string[], field: Field): void {
  eachItem(ranges, field, (range, item) => item.check(range, checkCidr));
  const families = new Set(ranges.map((range) => parseCidr(range)?.family));
  if (ranges.length > 1 && (families.size < ranges.length || families.has(undefined))) {
    field.invalid(ranges, "may have no more than one range for each IP family");
  }
}

function validateResources({ status }: Node, field: Field): void {
  for (const list of ["capacity", "allocatable"] as const) {
    for (const [name, amount] of Object.entries(status[list] ?? {}))
      validateAmount(name, amount, field.at(list).at(name));
  }
}
