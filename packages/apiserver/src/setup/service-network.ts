// The objects that tell clients of the Services' range, and of the API's own place in it.
import { type Draft, formatIpv4, jsonEqual, type Service, type ServiceCIDR, timestamp } from "@reddwarf/core";
import { addressPool, apiServiceAddress } from "../kinds/core/service/pool";

export type Named<T> = Draft<T> & { metadata: { name: string } };

export function apiService(cidr: string, targetPort: number): Named<Service> {
  return {
    metadata: {
      name: "kubernetes",
      namespace: "default",
      labels: { component: "apiserver", provider: "kubernetes" },
    },
    spec: { clusterIP: apiServiceAddress(cidr), ports: [{ name: "https", port: 443, targetPort }] },
  };
}

export function defaultServiceCidr(cidr: string): Named<ServiceCIDR> {
  const network = formatIpv4(addressPool(cidr).first - 1);
  const message = "Services get their addresses from this range";
  return {
    metadata: { name: "kubernetes" },
    spec: { cidrs: [`${network}/${Number(cidr.split("/")[1])}`] },
    status: {
      conditions: [
        { type: "Ready", status: "True", reason: "InUse", message, lastTransitionTime: timestamp() },
      ],
    },
  };
}

/** The range follows `--service-cidr`. */
export function mendServiceCidr(
  present: ServiceCIDR,
  { spec = {} }: Draft<ServiceCIDR>,
): ServiceCIDR | undefined {
  return jsonEqual(present.spec, spec) ? undefined : { ...present, spec };
}
