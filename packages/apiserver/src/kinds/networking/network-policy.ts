import {
  type IPBlock,
  NetworkPolicies,
  type NetworkPolicy,
  type NetworkPolicyPeer,
  type NetworkPolicyPort,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { validateLabelSelector } from "../../validation/label-selector";
import {
  checkCidr,
  cidrContains,
  parseCidr,
  PROTOCOLS,
  validatePortNumber,
  validatePortNumberOrName,
} from "../../validation/network";
import { eachItem, requireText, validateOneOf } from "../../validation/rules";
import { ageColumn, nameColumn, selectorCell } from "../columns";
import type { Kind } from "../kind";

export const networkPolicyKind: Kind<NetworkPolicy> = {
  resource: NetworkPolicies,
  shortNames: ["netpol"],
  desiredState: ({ spec }) => spec,

  setDefaults({ spec }) {
    const { ingress = [], egress = [] } = spec;
    for (const port of [...ingress, ...egress].flatMap(({ ports = [] }) => ports)) port.protocol ??= "TCP";
    spec.policyTypes ??= spec.egress ? ["Ingress", "Egress"] : ["Ingress"];
  },
  validate({ spec: { podSelector, ingress, egress, policyTypes = [] } }, root) {
    const field = root.at("spec");
    validateLabelSelector(podSelector, field.at("podSelector"));
    eachItem(ingress, field.at("ingress"), ({ ports, from }, rule) => {
      eachItem(ports, rule.at("ports"), validatePort);
      eachItem(from, rule.at("from"), validatePeer);
    });
    eachItem(egress, field.at("egress"), ({ ports, to }, rule) => {
      eachItem(ports, rule.at("ports"), validatePort);
      eachItem(to, rule.at("to"), validatePeer);
    });
    if (policyTypes.length > 2)
      field.at("policyTypes").invalid(policyTypes, "may not have more than two types");
    else
      eachItem(policyTypes, field.at("policyTypes"), (type, item) =>
        validateOneOf(type, ["Ingress", "Egress"], item),
      );
  },

  columns: [
    nameColumn,
    {
      name: "Pod-Selector",
      description: "The pods that it applies to.",
      cell: ({ spec }) => selectorCell(spec.podSelector),
    },
    ageColumn,
  ],
};

function validatePort({ protocol, port, endPort }: NetworkPolicyPort, field: Field): void {
  validateOneOf(protocol, PROTOCOLS, field.at("protocol"));
  if (port !== undefined) validatePortNumberOrName(port, field.at("port"));
  if (endPort === undefined) return;
  if (typeof port !== "number") {
    field.at("endPort").invalid(endPort, "may only be set when `port` is a number");
    return;
  }
  if (endPort < port) field.at("endPort").invalid(endPort, "must be greater than or equal to `port`");
  validatePortNumber(endPort, field.at("endPort"));
}

function validatePeer({ podSelector, namespaceSelector, ipBlock }: NetworkPolicyPeer, field: Field): void {
  validateLabelSelector(podSelector, field.at("podSelector"));
  validateLabelSelector(namespaceSelector, field.at("namespaceSelector"));
  if (ipBlock) validateBlock(ipBlock, field.at("ipBlock"));
  const selector = podSelector ?? namespaceSelector;
  if (!ipBlock && !selector) field.required("a selector or an ipBlock");
  if (ipBlock && selector) field.forbidden("may not have both an ipBlock and a selector");
}

function validateBlock({ cidr, except }: IPBlock, field: Field): void {
  requireText(cidr, field.at("cidr"), checkCidr);
  const outer = parseCidr(cidr);
  if (!outer) return;
  eachItem(except, field.at("except"), (range, item) => {
    item.check(range, checkCidr);
    const inner = parseCidr(range);
    if (inner && (!cidrContains(cidr, inner.address) || inner.prefixLength <= outer.prefixLength)) {
      item.invalid(range, "must be a strict subset of `cidr`");
    }
  });
}
