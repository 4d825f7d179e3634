import {
  checkDnsLabel,
  checkDnsSubdomain,
  type IngressClass,
  IngressClasses,
  type IngressClassParametersReference,
  type SyntaxCheck,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { requireText, validateImmutable, validateLength, validateOneOf } from "../../validation/rules";
import { ageColumn, nameColumn, NONE } from "../columns";
import type { Kind } from "../kind";
import { validateTypedReference } from "./references";

export const ingressClassKind: Kind<IngressClass> = {
  resource: IngressClasses,
  desiredState: ({ spec }) => spec,

  setDefaults({ spec: { parameters } }) {
    if (parameters) parameters.scope ??= "Cluster";
  },
  validate({ spec: { controller, parameters } }, root) {
    const field = root.at("spec");
    validateLength(controller, 250, field.at("controller"));
    requireText(controller, field.at("controller"), checkDomainPath);
    if (parameters) validateParameters(parameters, field.at("parameters"));
  },
  validateUpdate: ({ spec }, old, root) => validateImmutable(spec, old.spec, ["controller"], root.at("spec")),

  columns: [
    nameColumn,
    {
      name: "Controller",
      description: "What serves its Ingresses.",
      cell: ({ spec }) => spec.controller ?? "",
    },
    {
      name: "Parameters",
      description: "The object that holds its settings.",
      cell: ({ spec: { parameters } }) =>
        parameters
          ? `${[parameters.kind, parameters.apiGroup].filter(Boolean).join(".")}/${parameters.name}`
          : NONE,
    },
    ageColumn,
  ],
};

const checkDomainPath: SyntaxCheck = (text) => {
  const [, domain] = /^([^/]+)\/[\w/\-.~%!$&'()*+,;=:]+$/.exec(text) ?? [];
  return domain ? checkDnsSubdomain(domain) : "must be a domain and a path, such as example.com/ingress";
};

function validateParameters(parameters: IngressClassParametersReference, field: Field): void {
  const { scope, namespace } = parameters;
  validateTypedReference(parameters, field);
  validateOneOf(scope, ["Cluster", "Namespace"], field.at("scope"));
  if (namespace === undefined) {
    if (scope === "Namespace") field.at("namespace").required("`scope` is 'Namespace'");
  } else if (scope === "Namespace") {
    field.at("namespace").check(namespace, checkDnsLabel);
  } else if (scope === "Cluster") {
    field.at("namespace").forbidden("may not be set when `scope` is 'Cluster'");
  }
}
