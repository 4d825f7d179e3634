import {
  checkDnsLabel,
  checkDnsSubdomain,
  checkQualifiedName,
  type EndpointAddress,
  type Endpoints,
  EndpointsResource,
  type EndpointSubset,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkRoutableIp, PROTOCOLS, validatePortNumber } from "../../validation/network";
import { eachItem, requireText, validateOneOf } from "../../validation/rules";
import { ageColumn, nameColumn, NONE, shortList } from "../columns";
import type { Kind } from "../kind";

export const endpointsKind: Kind<Endpoints> = {
  resource: EndpointsResource,
  shortNames: ["ep"],
  deprecation: "v1 Endpoints is deprecated: use EndpointSlice of discovery.k8s.io/v1",
  createsOnUpdate: true,

  setDefaults({ subsets = [] }) {
    for (const port of subsets.flatMap(({ ports = [] }) => ports)) port.protocol ??= "TCP";
  },
  validate: ({ subsets }, root) => eachItem(subsets, root.at("subsets"), validateSubset),

  columns: [
    nameColumn,
    { name: "Endpoints", description: "The addresses and ports that are ready.", cell: endpointsCell },
    ageColumn,
  ],
};

function validateSubset({ addresses, notReadyAddresses, ports = [] }: EndpointSubset, field: Field): void {
  if (!addresses && !notReadyAddresses) field.required("`addresses` or `notReadyAddresses`");
  eachItem(addresses, field.at("addresses"), validateAddress);
  eachItem(notReadyAddresses, field.at("notReadyAddresses"), validateAddress);
  eachItem(ports, field.at("ports"), ({ name, port, protocol, appProtocol }, item) => {
    if (name || ports.length > 1) requireText(name, item.at("name"), checkDnsLabel);
    validatePortNumber(port, item.at("port"));
    validateOneOf(protocol, PROTOCOLS, item.at("protocol"));
    if (appProtocol !== undefined) item.at("appProtocol").check(appProtocol, checkQualifiedName);
  });
}

function validateAddress({ ip, hostname, nodeName }: EndpointAddress, field: Field): void {
  field.at("ip").check(ip, checkRoutableIp);
  if (hostname) field.at("hostname").check(hostname, checkDnsLabel);
  if (nodeName !== undefined) field.at("nodeName").check(nodeName, checkDnsSubdomain);
}

function endpointsCell({ subsets }: Endpoints): string {
  if (!subsets) return NONE;
  // Every address has every port, which can make far more pairs than are worth spelling out.
  const shown: string[] = [];
  let count = 0;
  for (const { addresses = [], ports = [undefined] } of subsets) {
    count += addresses.length * ports.length;
    for (const port of ports.slice(0, 3)) {
      for (const { ip } of addresses.slice(0, 3))
        shown.push(port ? `${ip.includes(":") ? `[${ip}]` : ip}:${port.port}` : ip);
    }
  }
  return shortList(shown, count);
}
