import {
  checkDnsSubdomain,
  type HTTPIngressPath,
  type Ingress,
  type IngressBackend,
  Ingresses,
  type IngressRule,
  type SyntaxCheck,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkPortName, familyOf, validatePortNumber } from "../../validation/network";
import { eachItem, requireText } from "../../validation/rules";
import { ageColumn, nameColumn, NONE, shortList } from "../columns";
import { checkServiceName, ingressAddresses } from "../core/service/service";
import { validateIngressPoint } from "../core/service/validate";
import type { Kind } from "../kind";
import { validateTypedReference } from "./references";

export const INGRESS_CLASS_ANNOTATION = "kubernetes.io/ingress.class";

export const ingressKind: Kind<Ingress> = {
  resource: Ingresses,
  shortNames: ["ing"],
  desiredState: ({ spec }) => spec,

  validate({ spec }, root) {
    const field = root.at("spec");
    if (!spec.rules && !spec.defaultBackend)
      field.invalid(null, "either `defaultBackend` or `rules` must be specified");
    if (spec.defaultBackend) validateBackend(spec.defaultBackend, field.at("defaultBackend"));
    eachItem(spec.rules, field.at("rules"), validateRule);
    eachItem(spec.tls, field.at("tls"), ({ hosts, secretName }, item) => {
      eachItem(hosts, item.at("hosts"), (host, at) => at.check(host, checkHost));
      if (secretName) item.at("secretName").check(secretName, checkDnsSubdomain);
    });
    if (spec.ingressClassName !== undefined)
      field.at("ingressClassName").check(spec.ingressClassName, checkDnsSubdomain);
  },
  validateCreate({ metadata, spec: { ingressClassName } }, root) {
    const annotated = metadata.annotations?.[INGRESS_CLASS_ANNOTATION];
    if (annotated === undefined || ingressClassName === undefined || annotated === ingressClassName) return;
    root
      .at("annotations")
      .at(INGRESS_CLASS_ANNOTATION)
      .invalid(annotated, "must match `ingressClassName` when both are set");
  },
  warnings: ({ metadata, spec }) =>
    metadata.annotations?.[INGRESS_CLASS_ANNOTATION] !== undefined && spec.ingressClassName === undefined
      ? [`the annotation ${INGRESS_CLASS_ANNOTATION} is deprecated; use spec.ingressClassName`]
      : [],

  status: {
    validate({ status }, _old, root) {
      eachItem(
        status.loadBalancer?.ingress,
        root.at("status").at("loadBalancer").at("ingress"),
        validateIngressPoint,
      );
    },
  },
  columns: [
    nameColumn,
    { name: "Class", description: "Its IngressClass.", cell: ({ spec }) => spec.ingressClassName ?? NONE },
    {
      name: "Hosts",
      description: "The hosts that its rules name.",
      cell: ({ spec: { rules = [] } }) => shortList(rules.flatMap(({ host }) => host ?? [])) || "*",
    },
    {
      name: "Address",
      description: "Where it is reached.",
      cell: ({ status }) => ingressAddresses(status.loadBalancer?.ingress).join(),
    },
    {
      name: "Ports",
      description: "The ports that it is served on.",
      cell: ({ spec }) => (spec.tls ? "80, 443" : "80"),
    },
    ageColumn,
  ],
};

const checkHost: SyntaxCheck = (host) => checkDnsSubdomain(host.replace(/^\*\./, "a."));

function validateRule({ host, http }: IngressRule, field: Field): void {
  if (host) field.at("host").check(host, checkHost);
  if (host && familyOf(host)) field.at("host").invalid(host, "must be a DNS name, not an IP address");
  if (!http) return;
  const list = field.at("http").at("paths");
  if (!(http.paths as HTTPIngressPath[] | null)?.length) list.required();
  eachItem(http.paths, list, validatePath);
}

function validatePath({ path = "", pathType, backend }: HTTPIngressPath, field: Field): void {
  const type = pathType as string | null;
  if (type === null) {
    field.at("pathType").required();
    return;
  }
  const isPlain = type === "Exact" || type === "Prefix";
  if (!isPlain && type !== "ImplementationSpecific") {
    field.at("pathType").notSupported(type, ["Exact", "ImplementationSpecific", "Prefix"]);
  } else if ((isPlain || path) && !path.startsWith("/")) {
    field.at("path").invalid(path, "must be an absolute path");
  }
  if (isPlain && /\/\/|\/\.\.?(\/|$)|%2f/i.test(path)) {
    field.at("path").invalid(path, "must not have an empty, '.' or '..' segment, or an escaped slash");
  }
  validateBackend(backend, field.at("backend"));
}

function validateBackend({ service, resource }: IngressBackend, field: Field): void {
  if (service && resource) {
    field.invalid("", "cannot have both a service and a resource");
    return;
  }
  if (resource) {
    validateTypedReference(resource, field.at("resource"));
    return;
  }
  if (!service) {
    field.invalid("", "must have a service or a resource");
    return;
  }
  requireText(service.name, field.at("service").at("name"), checkServiceName);
  const { name, number } = service.port ?? {};
  const port = field.at("service").at("port");
  if (name && number) field.invalid("", "cannot have both a port name and a port number");
  else if (name) port.at("name").check(name, checkPortName);
  else if (number) validatePortNumber(number, port.at("number"));
  else field.required("a port name or number");
}
