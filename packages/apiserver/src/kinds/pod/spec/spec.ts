import {
  checkDnsLabel,
  checkDnsSubdomain,
  checkQualifiedName,
  type PodResourceClaim,
  type PodSpec,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import {
  eachItem,
  INT32_MAX,
  keysSet,
  requireOneOf,
  validateRange,
  validateText,
} from "../../../validation/rules";
import { validateContainers } from "./containers";
import { validateNetworking } from "./networking";
import { validateOs } from "./os";
import { validateOverhead, validatePodResources } from "./resources";
import { validateScheduling } from "./scheduling";
import { validatePodSecurity } from "./security";
import { validateVolumes } from "./volumes";

/** A template has no `podName`. */
export function validatePodSpec(spec: PodSpec, field: Field, podName?: string): void {
  const volumes = validateVolumes(spec.volumes, field.at("volumes"), podName);
  const claimNames = validateResourceClaims(spec.resourceClaims, field.at("resourceClaims"));
  validateContainers({ spec, volumes, claimNames }, field);
  validatePodResources(spec, field.at("resources"));
  validateOverhead(spec.overhead, field.at("overhead"));
  validateNetworking(spec, field);
  validatePodSecurity(spec, field);
  validateScheduling(spec, field);
  validateOs(spec, field);

  requireOneOf(spec.restartPolicy, ["Always", "OnFailure", "Never"], field.at("restartPolicy"));
  validateRange(spec.activeDeadlineSeconds, 1, INT32_MAX, field.at("activeDeadlineSeconds"));
  validateText(spec.serviceAccountName, field.at("serviceAccountName"), checkDnsSubdomain);
  validateText(spec.runtimeClassName, field.at("runtimeClassName"), checkDnsSubdomain);
  eachItem(spec.readinessGates, field.at("readinessGates"), ({ conditionType }, gate) =>
    gate.at("conditionType").check(conditionType, checkQualifiedName),
  );
}

const CLAIM_SOURCES = ["resourceClaimName", "resourceClaimTemplateName"] as const;

function validateResourceClaims(claims: readonly PodResourceClaim[] | undefined, field: Field): Set<string> {
  const names = new Set<string>();
  eachItem(claims, field, (claim, at) => {
    if (!claim.name) at.at("name").required();
    else if (names.has(claim.name)) at.at("name").duplicate(claim.name);
    else at.at("name").check(claim.name, checkDnsLabel);
    names.add(claim.name);
    if (keysSet(claim, CLAIM_SOURCES).length !== 1)
      at.invalid(claim, `must have exactly one of ${CLAIM_SOURCES.join(" and ")}`);
    for (const key of CLAIM_SOURCES) validateText(claim[key], at.at(key), checkDnsSubdomain);
  });
  return names;
}
