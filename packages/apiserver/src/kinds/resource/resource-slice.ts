import {
  checkDnsLabel,
  checkDnsSubdomain,
  type Device,
  type DeviceAttribute,
  type ResourceSlice,
  ResourceSlices,
  type ResourceSliceSpec,
  syntaxCheck,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import {
  keysSet,
  validateImmutable,
  validateLength,
  validateNotNegative,
  validatePositive,
} from "../../validation/rules";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";
import { validateNodeSelector } from "../pod/spec/affinity";
import { validateDriverName } from "../storage/parameters";
import { eachOfAtMost, ITEMS_MAX, uniqueness, validateAttributeName, validatePoolName } from "./rules";

const DEVICES_MAX = 128;
const VALUE_BYTES_MAX = 64;

export const resourceSliceKind: Kind<ResourceSlice> = {
  resource: ResourceSlices,
  returnsDeleted: true,
  desiredState: ({ spec }) => spec,

  setDefaults({ spec }) {
    // All other fields are alpha, and Kubernetes 1.34 drops them too.
    spec.perDeviceNodeSelection = spec.sharedCounters = undefined;
    spec.devices &&= spec.devices.map(({ name, attributes, capacity }) => ({ name, attributes, capacity }));
    for (const amount of spec.devices?.flatMap(({ capacity = {} }) => Object.values(capacity)) ?? [])
      amount.requestPolicy = undefined;
  },
  validate({ spec }, root) {
    const field = root.at("spec");
    validateDriverName(spec.driver, field.at("driver"));
    validatePoolName(spec.pool.name, field.at("pool").at("name"));
    validateNotNegative(spec.pool.generation, field.at("pool").at("generation"));
    validatePositive(spec.pool.resourceSliceCount, field.at("pool").at("resourceSliceCount"));
    validateNodes(spec, field);
    const validateUnique = uniqueness();
    eachOfAtMost(spec.devices, DEVICES_MAX, field.at("devices"), (device, item) => {
      validateDevice(device, item);
      validateUnique(device.name, item.at("name"));
    });
  },
  validateUpdate({ spec }, { spec: old }, root) {
    validateImmutable(spec, old, ["driver", "nodeName"], root.at("spec"));
    validateImmutable(spec.pool, old.pool, ["name"], root.at("spec").at("pool"));
  },

  selectableFields: {
    "spec.nodeName": ({ spec }) => spec.nodeName ?? "",
    "spec.driver": ({ spec }) => spec.driver,
  },
  columns: [
    nameColumn,
    { name: "Node", description: "The node that has the devices.", cell: ({ spec }) => spec.nodeName ?? "" },
    { name: "Driver", description: "The driver that offers them.", cell: ({ spec }) => spec.driver },
    { name: "Pool", description: "The pool that they are in.", cell: ({ spec }) => spec.pool.name },
    ageColumn,
  ],
};

function validateNodes({ nodeName, nodeSelector, allNodes }: ResourceSliceSpec, field: Field): void {
  if (nodeName !== undefined) field.at("nodeName").check(nodeName, checkDnsSubdomain);
  if (allNodes === false) field.at("allNodes").invalid(false, "must be true, or unset");
  if (nodeSelector) {
    const terms = nodeSelector.nodeSelectorTerms as unknown[] | null;
    validateNodeSelector(nodeSelector, field.at("nodeSelector"));
    if (terms?.length !== 1)
      field.at("nodeSelector").at("nodeSelectorTerms").invalid(terms, "must have exactly one term");
  }
  validateExactlyOne(
    [nodeName, nodeSelector, allNodes].filter(Boolean).length,
    "nodeName, nodeSelector and allNodes",
    field,
  );
}

function validateDevice({ name, attributes = {}, capacity = {} }: Device, field: Field): void {
  field.at("name").check(name, checkDnsLabel);
  for (const [key, attribute] of Object.entries(attributes)) {
    validateAttributeName(key, field.at("attributes").key(key));
    validateAttribute(attribute, field.at("attributes").key(key));
  }
  for (const key of Object.keys(capacity)) validateAttributeName(key, field.at("capacity").key(key));
  const count = Object.keys(attributes).length + Object.keys(capacity).length;
  if (count > ITEMS_MAX)
    field.invalid(count, `may have at most ${ITEMS_MAX} attributes and capacities together`);
}

const NUMBER = String.raw`(0|[1-9]\d*)`;
const PRERELEASE = String.raw`(${NUMBER}|\d*[A-Za-z-][\dA-Za-z-]*)`;
const checkVersion = syntaxCheck(
  new RegExp(
    String.raw`^${NUMBER}(\.${NUMBER}){2}(-${PRERELEASE}(\.${PRERELEASE})*)?(\+[\dA-Za-z-]+(\.[\dA-Za-z-]+)*)?$`,
  ),
  1024,
  "must be a semantic version, such as 1.2.3",
);

function validateAttribute(attribute: DeviceAttribute, field: Field): void {
  for (const key of ["string", "version"] as const)
    validateLength(attribute[key], VALUE_BYTES_MAX, field.at(key));
  if (attribute.version !== undefined) field.at("version").check(attribute.version, checkVersion);
  validateExactlyOne(
    keysSet(attribute, ["int", "bool", "string", "version"]).length,
    "int, bool, string and version",
    field,
  );
}

function validateExactlyOne(count: number, names: string, field: Field): void {
  if (count === 0) field.required(`one of ${names}`);
  if (count > 1) field.invalid(null, `may have only one of ${names}`);
}
