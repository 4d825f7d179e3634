import {
  type AllocatedDeviceStatus,
  type AllocationResult,
  checkDnsLabel,
  jsonEqual,
  type ResourceV1ResourceClaim as Claim,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkCidr } from "../../validation/network";
import {
  eachItem,
  requireKeys,
  requireOneOf,
  validateConditions,
  validateCount,
  validateImmutable,
  validateLength,
} from "../../validation/rules";
import { validateNodeSelector } from "../pod/spec/affinity";
import { validateDriverName } from "../storage/parameters";
import { requestNamesOf, validateRequestName, validateRequestNames } from "./claim-spec";
import {
  eachOfAtMost,
  ITEMS_MAX,
  uniqueness,
  validateConfiguration,
  validateDriverData,
  validatePoolName,
} from "./rules";

const CONSUMERS_MAX = 256;
const CONDITIONS_MAX = 8;
const ADDRESSES_MAX = 16;

type DeviceId = Pick<AllocatedDeviceStatus, "driver" | "pool" | "device">;

const idOf = ({ driver, pool, device }: DeviceId) => `${driver}/${pool}/${device}`;
const allocatedIn = ({ status }: Claim) => new Set(status.allocation?.devices?.results?.map(idOf));

/** Drops the alpha fields, as Kubernetes 1.34 does, and the status of each device that is being given back. */
export function prepareClaimStatus(claim: Claim, old: Claim): void {
  const { allocation, devices } = claim.status;
  if (allocation) allocation.allocationTimestamp = undefined;
  for (const result of allocation?.devices?.results ?? []) {
    for (const toleration of result.tolerations ?? []) toleration.operator ??= "Equal";
    result.bindingConditions = result.bindingFailureConditions = undefined;
    result.shareID = result.consumedCapacity = undefined;
  }
  const [allocated, earlier] = [allocatedIn(claim), allocatedIn(old)];
  const kept = devices?.filter((device) => allocated.has(idOf(device)) || !earlier.has(idOf(device)));
  claim.status.devices = kept?.length ? kept.map((device) => ({ ...device, shareID: undefined })) : undefined;
}

export function validateClaimStatus(claim: Claim, old: Claim, root: Field): void {
  const { metadata, spec, status } = claim;
  const field = root.at("status");
  validateConsumers(claim, old, field.at("reservedFor"));
  if (status.allocation && old.status.allocation)
    validateImmutable(status, old.status, ["allocation"], field);
  else if (status.allocation)
    validateAllocation(status.allocation, requestNamesOf(spec), field.at("allocation"));
  if (metadata.deletionTimestamp && status.allocation && !old.status.allocation) {
    field.at("allocation").forbidden("a claim that is being deleted cannot be allocated");
  }
  const allocated = allocatedIn(claim);
  const validateUnique = uniqueness();
  eachItem(status.devices, field.at("devices"), (device, item) => {
    validateUnique(idOf(device), item.at("deviceID"));
    if (!allocated.has(idOf(device)))
      item.invalid(idOf(device), "must be a device that is allocated to the claim");
    validateDeviceStatus(device, item);
  });
}

function validateConsumers({ metadata, status }: Claim, old: Claim, list: Field): void {
  const { reservedFor = [], allocation } = status;
  const validateUnique = uniqueness();
  eachOfAtMost(reservedFor, CONSUMERS_MAX, list, (consumer, field) => {
    requireKeys(consumer, ["resource", "name", "uid"], field);
    validateUnique(consumer.uid, field.at("uid"));
  });
  if (reservedFor.length > 0 && !allocation) {
    list.forbidden("may not be set without an allocation");
    return;
  }
  const isNew = (consumer: object) => !old.status.reservedFor?.some((known) => jsonEqual(known, consumer));
  if (metadata.deletionTimestamp && reservedFor.some(isNew))
    list.forbidden("a claim that is being deleted takes no new consumers");
}

function validateAllocation(
  { devices, nodeSelector }: AllocationResult,
  names: ReadonlySet<string>,
  field: Field,
): void {
  eachOfAtMost(devices?.results, ITEMS_MAX, field.at("devices").at("results"), (result, item) => {
    validateRequestName(result.request, names, item.at("request"));
    validateDeviceId(result, item);
  });
  eachOfAtMost(devices?.config, 2 * ITEMS_MAX, field.at("devices").at("config"), (configuration, item) => {
    requireOneOf(configuration.source, ["FromClaim", "FromClass"], item.at("source"));
    validateRequestNames(configuration.requests, names, item.at("requests"));
    validateConfiguration(configuration, item);
  });
  if (nodeSelector) validateNodeSelector(nodeSelector, field.at("nodeSelector"));
}

function validateDeviceId({ driver, pool, device }: DeviceId, field: Field): void {
  validateDriverName(driver, field.at("driver"));
  validatePoolName(pool, field.at("pool"));
  field.at("device").check(device, checkDnsLabel);
}

function validateDeviceStatus(device: AllocatedDeviceStatus, field: Field): void {
  const { conditions, data, networkData } = device;
  validateDeviceId(device, field);
  validateCount(conditions, CONDITIONS_MAX, field.at("conditions"));
  validateConditions(conditions, field.at("conditions"));
  if (data !== undefined) validateDriverData(data, field.at("data"));
  const network = field.at("networkData");
  validateLength(networkData?.interfaceName, 256, network.at("interfaceName"));
  validateLength(networkData?.hardwareAddress, 128, network.at("hardwareAddress"));
  const validateUnique = uniqueness();
  eachOfAtMost(networkData?.ips, ADDRESSES_MAX, network.at("ips"), (address, item) => {
    item.check(address, checkCidr);
    validateUnique(address, item);
  });
}
