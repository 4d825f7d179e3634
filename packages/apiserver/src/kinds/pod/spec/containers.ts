import {
  allContainers,
  checkDnsLabel,
  type Container,
  type EphemeralContainer,
  isSidecar,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { eachItem, repeatFinder, keysSet, requireOneOf, requireText } from "../../../validation/rules";
import { validateEnvironment } from "./environment";
import { validateMounts } from "./mounts";
import { validateHostPortsDiffer, validatePorts } from "./ports";
import { PROBES, validateProbesAndHooks } from "./probes";
import { validateClaimsUsed, validateResizePolicy, validateResources } from "./resources";
import type { Scope } from "./scope";
import { validateContainerSecurity } from "./security";

const PULL_POLICIES = ["Always", "IfNotPresent", "Never"];
const MESSAGE_POLICIES = ["File", "FallbackToLogsOnError"];
const NOT_FOR_EPHEMERAL = ["ports", "resizePolicy", "restartPolicy", ...PROBES, "lifecycle"] as const;

/** All three lists, which share one space of names. */
export function validateContainers(scope: Scope, field: Field): void {
  const { containers, initContainers, ephemeralContainers } = scope.spec;
  const isRepeat = repeatFinder();
  const validateCommon = (container: Container, at: Field) => {
    validateContainer(container, scope, at);
    if (isRepeat(container.name)) at.at("name").duplicate(container.name);
  };

  if (containers.length === 0) field.at("containers").required();
  eachItem(containers, field.at("containers"), (container, at) => {
    validateCommon(container, at);
    validateProbesAndHooks(container, scope, at);
  });
  validateHostPortsDiffer(containers, field.at("containers"));

  eachItem(initContainers, field.at("initContainers"), (container, at) => {
    validateCommon(container, at);
    validateInitContainer(container, scope, at);
    // They run one at a time, so each can clash only with itself.
    validateHostPortsDiffer([container], field.at("initContainers"));
  });

  if (!ephemeralContainers) return;
  const targets = new Set(allContainers(scope.spec).map(({ name }) => name));
  eachItem(ephemeralContainers, field.at("ephemeralContainers"), (container, at) => {
    validateCommon(container, at);
    validateEphemeralContainer(container, targets, at);
  });
}

function validateContainer(container: Container, scope: Scope, field: Field): void {
  requireText(container.name, field.at("name"), checkDnsLabel);
  if (!container.image) field.at("image").required();
  requireOneOf(container.terminationMessagePolicy, MESSAGE_POLICIES, field.at("terminationMessagePolicy"));
  requireOneOf(container.imagePullPolicy, PULL_POLICIES, field.at("imagePullPolicy"));
  validatePorts(container.ports, field.at("ports"));
  validateEnvironment(container, field);
  validateMounts(container, scope, field);
  validateResources(container.resources, field.at("resources"));
  validateClaimsUsed(container.resources?.claims, scope, field.at("resources").at("claims"));
  validateResizePolicy(container, scope, field.at("resizePolicy"));
  validateContainerSecurity(container.securityContext, scope, field.at("securityContext"));
}

function validateInitContainer(container: Container, scope: Scope, field: Field): void {
  if (isSidecar(container)) {
    validateProbesAndHooks(container, scope, field);
    return;
  }
  for (const key of keysSet(container, ["lifecycle", ...PROBES])) {
    field.at(key).forbidden("an init container needs restartPolicy Always for this");
  }
  eachItem(container.resizePolicy, field.at("resizePolicy"), ({ restartPolicy }, at) => {
    if (restartPolicy === "RestartContainer")
      at.at("restartPolicy").invalid(restartPolicy, "only a sidecar can restart for a resize");
  });
}

function validateEphemeralContainer(
  container: EphemeralContainer,
  targets: ReadonlySet<string>,
  field: Field,
): void {
  const { targetContainerName, resources = {}, volumeMounts } = container;
  const forbid = (at: Field) => at.forbidden("cannot be set for an ephemeral container");
  if (targetContainerName && !targets.has(targetContainerName))
    field.at("targetContainerName").notFound(targetContainerName);
  for (const key of keysSet(container, NOT_FOR_EPHEMERAL)) forbid(field.at(key));
  if (Object.keys(resources).length > 0) forbid(field.at("resources"));
  eachItem(volumeMounts, field.at("volumeMounts"), (mount, at) => {
    for (const key of keysSet(mount, ["subPath", "subPathExpr"])) forbid(at.at(key));
  });
}
