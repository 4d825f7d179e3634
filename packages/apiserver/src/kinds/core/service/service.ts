import {
  checkDnsLabel,
  type LoadBalancerIngress,
  type Service,
  Services,
  type SyntaxCheck,
} from "@reddwarf/core";
import { ageColumn, nameColumn, NONE, selectorCell } from "../../columns";
import type { Kind } from "../../kind";
import { unsupportedServiceWarnings } from "../../unsupported";
import { allocateService, serviceClaims } from "./allocate";
import { prepareServiceCreate, prepareServiceUpdate, setServiceDefaults } from "./prepare";
import { validateService, validateServiceStatus, validateServiceUpdate } from "./validate";

export const checkServiceName: SyntaxCheck = (name) =>
  checkDnsLabel(name) ?? (/^\d/.test(name) ? "must start with a letter" : undefined);

export const serviceKind: Kind<Service> = {
  resource: Services,
  shortNames: ["svc"],
  categories: ["all"],
  checkName: checkServiceName,
  createsOnUpdate: true,
  returnsDeleted: true,

  setDefaults: setServiceDefaults,
  prepareCreate: prepareServiceCreate,
  prepareUpdate: prepareServiceUpdate,
  allocate: allocateService,
  claims: serviceClaims,
  validate: validateService,
  validateUpdate: validateServiceUpdate,
  warnings: ({ spec }) => unsupportedServiceWarnings(spec),

  status: { validate: validateServiceStatus },
  selectableFields: {
    "spec.clusterIP": ({ spec }) => spec.clusterIP ?? "",
    "spec.type": ({ spec }) => spec.type ?? "",
  },
  columns: [
    nameColumn,
    { name: "Type", description: "How the Service is reached.", cell: ({ spec }) => spec.type ?? "" },
    {
      name: "Cluster-IP",
      description: "Its address inside the cluster.",
      cell: ({ spec }) => spec.clusterIP ?? NONE,
    },
    { name: "External-IP", description: "Its addresses outside the cluster.", cell: externalAddresses },
    { name: "Port(s)", description: "Its ports, each with its node port.", cell: portsCell },
    ageColumn,
    {
      name: "Selector",
      wide: true,
      description: "The labels of its pods.",
      cell: ({ spec }) => selectorCell({ matchLabels: spec.selector }),
    },
  ],
};

export function ingressAddresses(ingress: readonly LoadBalancerIngress[] = []): string[] {
  return [...new Set(ingress.flatMap(({ ip, hostname }) => ip ?? hostname ?? []))].sort();
}

function externalAddresses({ spec: { type, externalName = "", externalIPs = [] }, status }: Service): string {
  if (type === "ExternalName") return externalName;
  if (type !== "LoadBalancer") return externalIPs.join() || NONE;
  return [...ingressAddresses(status.loadBalancer?.ingress), ...externalIPs].join() || "<pending>";
}

function portsCell({ spec: { ports = [] } }: Service): string {
  const cells = ports.map(
    ({ port, nodePort, protocol = "TCP" }) => `${port}${nodePort ? `:${nodePort}` : ""}/${protocol}`,
  );
  return cells.join() || NONE;
}
