import {
  checkDnsLabel,
  checkDnsSubdomain,
  checkLabelValue,
  checkQualifiedName,
  type Endpoint,
  type EndpointSlice,
  EndpointSlices,
  type SyntaxCheck,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { checkCanonicalIp, checkRoutableIp, familyOf, PROTOCOLS } from "../../validation/network";
import {
  eachItem,
  repeatFinder,
  requireOneOf,
  requireText,
  validateCount,
  validateImmutable,
  validateOneOf,
} from "../../validation/rules";
import { ageColumn, nameColumn, shortList } from "../columns";
import type { Kind } from "../kind";

const ENDPOINTS_MAX = 1000;
const ADDRESSES_MAX = 100;
const PORTS_MAX = 20_000;
const HINTS_MAX = 8;
const UNSET = "<unset>";

export const endpointSliceKind: Kind<EndpointSlice> = {
  resource: EndpointSlices,
  desiredState: ({ metadata, addressType, endpoints, ports }) => [
    metadata.labels,
    addressType,
    endpoints,
    ports,
  ],
  warnings: ({ addressType }) =>
    addressType === "FQDN"
      ? ["addressType: FQDN is deprecated, and no traffic is routed to such endpoints"]
      : [],

  setDefaults(slice) {
    for (const port of slice.ports ?? []) {
      port.name ??= "";
      port.protocol ??= "TCP";
    }
    for (const endpoint of endpointsOf(slice)) endpoint.deprecatedTopology = undefined;
  },
  prepareCreate: dropEmptyLists,
  prepareUpdate: dropEmptyLists,
  validate({ addressType, endpoints, ports }, root) {
    requireOneOf(addressType, ["FQDN", "IPv4", "IPv6"], root.at("addressType"));
    validateCount(endpoints, ENDPOINTS_MAX, root.at("endpoints"));
    eachItem(endpoints, root.at("endpoints"), (endpoint, field) =>
      validateEndpoint(endpoint, addressType, field),
    );
    validateCount(ports, PORTS_MAX, root.at("ports"));
    const isRepeat = repeatFinder();
    eachItem(ports, root.at("ports"), ({ name = "", protocol, appProtocol }, field) => {
      if (name) field.at("name").check(name, checkDnsLabel);
      if (isRepeat(name)) field.at("name").duplicate(name);
      validateOneOf(protocol, PROTOCOLS, field.at("protocol"));
      if (appProtocol !== undefined) field.at("appProtocol").check(appProtocol, checkQualifiedName);
    });
  },
  validateUpdate: (slice, old, root) => validateImmutable(slice, old, ["addressType"], root),

  columns: [
    nameColumn,
    { name: "AddressType", description: "IPv4, IPv6 or FQDN.", cell: ({ addressType }) => addressType },
    {
      name: "Ports",
      description: "The ports that each endpoint has.",
      cell: ({ ports }) =>
        shortList(ports?.map(({ port, name }) => String(port ?? name ?? "*")) ?? []) || UNSET,
    },
    {
      name: "Endpoints",
      description: "The addresses.",
      cell: (slice) => shortList(endpointsOf(slice).flatMap(({ addresses }) => addresses)) || UNSET,
    },
    ageColumn,
  ],
};

const endpointsOf = ({ endpoints }: EndpointSlice) => (endpoints as Endpoint[] | null) ?? [];

function validateEndpoint(
  { addresses, nodeName, hostname, hints }: Endpoint,
  type: string,
  field: Field,
): void {
  const list = field.at("addresses");
  if (!(addresses as string[] | null)?.length) list.required("at least one address");
  validateCount(addresses, ADDRESSES_MAX, list);
  eachItem(addresses, list, (address, item) => {
    if (type === "FQDN") requireText(address, item, checkFullName);
    if (type !== "IPv4" && type !== "IPv6") return;
    item.check(address, (text) => checkCanonicalIp(text) ?? checkRoutableIp(text));
    if ((familyOf(address) ?? type) !== type) list.invalid(address, `must be an ${type} address`);
  });
  if (nodeName !== undefined) field.at("nodeName").check(nodeName, checkDnsSubdomain);
  if (hostname !== undefined) field.at("hostname").check(hostname, checkDnsLabel);
  validateHints(hints?.forZones, checkLabelValue, field.at("hints").at("forZones"));
  validateHints(hints?.forNodes, checkDnsSubdomain, field.at("hints").at("forNodes"));
}

function validateHints(
  hints: readonly { name: string }[] | undefined,
  syntax: SyntaxCheck,
  list: Field,
): void {
  validateCount(hints, HINTS_MAX, list);
  const isRepeat = repeatFinder();
  eachItem(hints, list, ({ name }, field) => {
    if (isRepeat(name)) field.at("name").duplicate(name);
    field.at("name").check(name, syntax);
  });
}

const checkFullName: SyntaxCheck = (text) => {
  const name = text.replace(/\.$/, "");
  const labels = name.split(".");
  return (
    checkDnsSubdomain(name) ??
    (labels.length < 2 ? "must have at least two labels" : labels.map(checkDnsLabel).find(Boolean))
  );
};

/** Kubernetes stores an empty list as null, but its writer owns it. */
function dropEmptyLists(slice: EndpointSlice): void {
  for (const key of ["endpoints", "ports"] as const)
    if (!slice[key]?.length) Object.assign(slice, { [key]: null });
}
