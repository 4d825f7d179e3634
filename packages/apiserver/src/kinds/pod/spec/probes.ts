import {
  type Container,
  type HTTPGetAction,
  type LifecycleHandler,
  type Probe,
  syntaxCheck,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { validatePortNumberOrName } from "../../../validation/network";
import {
  keysSet,
  requireKeys,
  validateNotNegative,
  validateOneOf,
  validateRange,
} from "../../../validation/rules";
import type { Scope } from "./scope";

export const PROBES = ["livenessProbe", "readinessProbe", "startupProbe"] as const;

const ACTIONS = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"] as const;
const COUNTS = [
  "initialDelaySeconds",
  "timeoutSeconds",
  "periodSeconds",
  "successThreshold",
  "failureThreshold",
] as const;

const checkHeaderName = syntaxCheck(/^[-A-Za-z\d]+$/, Infinity, "must consist of letters, digits and '-'");

export function validateProbesAndHooks(container: Container, scope: Scope, field: Field): void {
  for (const hook of ["postStart", "preStop"] as const) {
    const handler = container.lifecycle?.[hook];
    if (handler) validateAction(handler, scope, field.at("lifecycle").at(hook));
  }
  for (const name of PROBES) {
    const probe = container[name];
    if (!probe) continue;
    validateAction(probe, scope, field.at(name));
    validateTiming(probe, name !== "readinessProbe", field.at(name));
  }
}

function validateTiming(probe: Probe, canKill: boolean, field: Field): void {
  const { successThreshold, terminationGracePeriodSeconds: grace } = probe;
  for (const key of COUNTS) validateNotNegative(probe[key], field.at(key));
  if (canKill && successThreshold !== 1) field.at("successThreshold").invalid(successThreshold, "must be 1");
  if (grace === undefined) return;
  if (grace <= 0) field.at("terminationGracePeriodSeconds").invalid(grace, "must be greater than 0");
  if (!canKill)
    field.at("terminationGracePeriodSeconds").invalid(grace, "a readiness probe terminates nothing");
}

function validateAction(
  handler: LifecycleHandler & Pick<Probe, "grpc">,
  { spec }: Scope,
  field: Field,
): void {
  const [action, ...others] = keysSet(handler, ACTIONS);
  if (!action) {
    field.required("must specify a handler type");
    return;
  }
  for (const other of others) field.at(other).forbidden("may not specify more than 1 handler type");
  const { exec, httpGet, tcpSocket, grpc, sleep } = handler;
  const at = field.at(action);
  const socket = tcpSocket ?? grpc;
  if (exec) requireKeys(exec, ["command"], at);
  else if (httpGet) validateHttpGet(httpGet, at);
  else if (socket) validatePortNumberOrName(socket.port, at.at("port"));
  else validateRange(sleep?.seconds, 0, spec.terminationGracePeriodSeconds ?? 0, at);
}

function validateHttpGet({ port, scheme, httpHeaders }: HTTPGetAction, field: Field): void {
  validatePortNumberOrName(port, field.at("port"));
  validateOneOf(scheme, ["HTTP", "HTTPS"], field.at("scheme"));
  for (const { name } of httpHeaders ?? []) field.at("httpHeaders").check(name, checkHeaderName);
}
