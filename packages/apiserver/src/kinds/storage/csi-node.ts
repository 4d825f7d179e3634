import { checkQualifiedName, type CSINode, type CSINodeDriver, CSINodes, jsonEqual } from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { eachItem, repeatFinder, requireText, validateNotNegative } from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { validateDriverName } from "./parameters";

const NODE_ID_LENGTH_MAX = 256;

export const csiNodeKind: Kind<CSINode> = {
  resource: CSINodes,
  updateNeedsVersion: true,
  returnsDeleted: true,

  validate({ spec }, root) {
    const isRepeat = repeatFinder();
    eachItem(spec.drivers, root.at("spec").at("drivers"), (driver, field) => {
      validateDriver(driver, field);
      if (isRepeat(driver.name)) field.at("name").duplicate(driver.name);
    });
  },
  validateUpdate(node, old, root) {
    const earlier = new Map(driversOf(old).map((driver) => [driver.name, driver]));
    for (const driver of driversOf(node)) {
      if (!jsonEqual(driver, earlier.get(driver.name) ?? driver))
        root.at("spec").at("drivers").invalid(driver, "field is immutable");
    }
  },

  columns: [
    nameColumn,
    {
      name: "Drivers",
      type: "integer",
      description: "The number of drivers on the node.",
      cell: (node) => driversOf(node).length,
    },
    ageColumn,
  ],
};

const driversOf = ({ spec }: CSINode) => (spec.drivers as CSINodeDriver[] | null) ?? [];

function validateDriver({ name, nodeID, allocatable, topologyKeys }: CSINodeDriver, field: Field): void {
  validateDriverName(name, field.at("name"));
  requireText(nodeID, field.at("nodeID"));
  if (nodeID.length > NODE_ID_LENGTH_MAX)
    field.at("nodeID").invalid(nodeID, `must be no more than ${NODE_ID_LENGTH_MAX} characters`);
  validateNotNegative(allocatable?.count, field.at("allocatable").at("count"));
  const isRepeat = repeatFinder();
  for (const key of topologyKeys ?? []) {
    if (!key) field.required("a topology key cannot be empty");
    if (isRepeat(key)) field.duplicate(key);
    field.check(key, checkQualifiedName);
  }
}
