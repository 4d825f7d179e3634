import {
  checkDnsSubdomain,
  checkQualifiedName,
  type ContainerStatus,
  isSidecar,
  type Pod,
  type PodSpec,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkIp, familyOf } from "../../validation/network";
import {
  eachItem,
  INT32_MAX,
  repeatFinder,
  validateImmutable,
  validateNotNegative,
  validateRange,
  validateText,
} from "../../validation/rules";
import type { StatusRules } from "../kind";
import { validatePodAnnotations, validatePodAnnotationsKept } from "./annotations";
import { dropGatedStatusFields } from "./feature-gates";
import { roundToMillis } from "./resource-defaults";

const STATUS_LISTS = ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"] as const;
type StatusList = (typeof STATUS_LISTS)[number];

export const podStatusRules: StatusRules<Pod> = {
  keptMetadata: ["ownerReferences"],
  prepare({ status }, old) {
    dropGatedStatusFields(status);
    for (const { allocatedResources, resources } of STATUS_LISTS.flatMap((list) => status[list] ?? []))
      for (const amounts of [allocatedResources, resources?.limits, resources?.requests])
        roundToMillis(amounts);
    // A writer that doesn't know these fields must not erase them.
    status.qosClass ??= old.status.qosClass;
    status.observedGeneration ??= old.status.observedGeneration;
    const observed = new Map(old.status.conditions?.map((each) => [each.type, each.observedGeneration]));
    for (const condition of status.conditions ?? [])
      condition.observedGeneration ??= observed.get(condition.type);
  },

  validate(pod, old, root) {
    const { status } = pod;
    const field = root.at("status");
    validatePodAnnotations(pod.metadata.annotations, pod.spec, root.at("metadata").at("annotations"));
    validatePodAnnotationsKept(pod, old, root.at("metadata").at("annotations"));
    validateImmutable(status, old.status, ["qosClass"], field);
    validateNotNegative(status.observedGeneration, field.at("observedGeneration"));
    validateText(status.nominatedNodeName, field.at("nominatedNodeName"), checkDnsSubdomain);
    eachItem(status.conditions, field.at("conditions"), ({ type, observedGeneration }, at) => {
      at.at("Type").check(type, checkQualifiedName);
      validateNotNegative(observedGeneration, at.at("observedGeneration"));
    });
    validateAddresses(status.podIPs, field.at("podIPs"));
    validateAddresses(status.hostIPs, field.at("hostIPs"));
    if (status.hostIPs && status.hostIPs[0]?.ip !== status.hostIP)
      field.at("hostIPs").at(0).at("ip").invalid(status.hostIPs[0]?.ip, "must be the same as hostIP");
    for (const list of STATUS_LISTS) validateContainerStatuses(pod, old, list, field.at(list));
    validateClaimStatuses(pod, field.at("resourceClaimStatuses"));
  },
};

function validateAddresses(addresses: readonly { ip: string }[] | undefined, field: Field): void {
  eachItem(addresses, field, ({ ip }, at) => at.check(ip, checkIp));
  if (!addresses || addresses.length < 2) return;
  const families = new Set(addresses.map(({ ip }) => familyOf(ip)));
  if (addresses.length > 2 || families.size < 2)
    field.invalid(addresses, "may have no more than one address of each family");
}

function validateContainerStatuses({ spec, status }: Pod, old: Pod, list: StatusList, field: Field): void {
  const ended = endedForGood(old.status[list] ?? [], spec, list);
  eachItem(status[list], field, ({ name, state, user }, at) => {
    if (ended.has(name) && !state?.terminated)
      at.at("state").forbidden("a container that will not restart stays terminated");
    if (!user?.linux) return;
    const linux = at.at("user").at("linux");
    const validateId = (id: number, idField: Field) => validateRange(id, 0, INT32_MAX, idField);
    validateId(user.linux.uid, linux.at("uid"));
    validateId(user.linux.gid, linux.at("gid"));
    eachItem(user.linux.supplementalGroups, linux.at("supplementalGroups"), validateId);
  });
}

/** The names of the containers that have terminated and that nothing will restart. */
function endedForGood(statuses: readonly ContainerStatus[], spec: PodSpec, list: StatusList): Set<string> {
  const policy = list === "ephemeralContainerStatuses" ? "Never" : spec.restartPolicy;
  const isFinal = ({ state: { terminated } = {} }: ContainerStatus) =>
    terminated && (policy === "Never" || (policy === "OnFailure" && terminated.exitCode === 0));
  const names = new Set(statuses.filter(isFinal).map(({ name }) => name));
  for (const { name } of spec.initContainers?.filter(isSidecar) ?? []) names.delete(name);
  return names;
}

function validateClaimStatuses({ spec, status }: Pod, field: Field): void {
  if (!status.resourceClaimStatuses) return;
  const claims = new Set(spec.resourceClaims?.map(({ name }) => name));
  const isRepeat = repeatFinder();
  eachItem(status.resourceClaimStatuses, field, ({ name, resourceClaimName }, at) => {
    if (!claims.has(name)) at.at("name").invalid(name, "must be one of spec.resourceClaims");
    if (isRepeat(name)) at.at("name").duplicate(name);
    validateText(resourceClaimName, at.at("name"), checkDnsSubdomain);
  });
}
