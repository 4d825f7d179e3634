import type { Container, ContainerPort } from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { checkPortName, PROTOCOLS, validatePortNumber } from "../../../validation/network";
import { eachItem, repeatFinder, requireOneOf } from "../../../validation/rules";

export function validatePorts(ports: readonly ContainerPort[] | undefined, field: Field): void {
  if (!ports) return;
  const isRepeat = repeatFinder();
  eachItem(ports, field, ({ name, containerPort, hostPort, protocol }, at) => {
    if (name && checkPortName(name)) at.at("name").check(name, checkPortName);
    else if (name && isRepeat(name)) at.at("name").duplicate(name);
    if (containerPort) validatePortNumber(containerPort, at.at("containerPort"));
    else at.at("containerPort").required();
    if (hostPort) validatePortNumber(hostPort, at.at("hostPort"));
    requireOneOf(protocol, PROTOCOLS, at.at("protocol"));
  });
}

export function validateHostPortsDiffer(containers: readonly Container[], field: Field): void {
  const isRepeat = repeatFinder();
  eachItem(containers, field, ({ ports }, container) =>
    eachItem(ports, container.at("ports"), ({ protocol = "", hostIP = "", hostPort }, at) => {
      const address = hostPort && `${protocol}/${hostIP}/${hostPort}`;
      if (address && isRepeat(address)) at.at("hostPort").duplicate(address);
    }),
  );
}
