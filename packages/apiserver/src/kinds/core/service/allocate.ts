import { formatIpv4, type Service, Services, type ServiceSpec, StatusError } from "@reddwarf/core";
import { invalid } from "../../../rest/errors";
import { Field } from "../../../validation/field";
import { addressValue, familyOf } from "../../../validation/network";
import { eachItem } from "../../../validation/rules";
import type { Allocation, Claim } from "../../kind";
import {
  hasClusterIp,
  isHeadless,
  mayHaveNodePorts,
  needsHealthCheckPort,
  needsNodePorts,
  NO_ADDRESS,
} from "./needs";
import { addressPool, apiServiceAddress, NODE_PORTS, pickFree } from "./pool";
import { validateAddressFields } from "./validate-addresses";

const addressKey = (address: string) => `service-ip/${address}`;
const portKey = (port: number) => `node-port/${port}`;

export function serviceClaims({ spec }: Service): Claim[] {
  const claims = new Map<string, Claim>();
  const claim = (key: string, report: (field: Field) => void) => {
    if (!claims.has(key)) claims.set(key, { key, refuse: (root) => report(root.at("spec")) });
  };
  const { clusterIP, healthCheckNodePort: healthPort } = spec;
  const taken = "provided port is already allocated";
  if (clusterIP && clusterIP !== NO_ADDRESS) {
    claim(addressKey(clusterIP), (field) =>
      field.at("clusterIPs").invalid([clusterIP], "provided IP is already allocated"),
    );
  }
  spec.ports?.forEach(({ nodePort }, index) => {
    if (nodePort)
      claim(portKey(nodePort), (field) =>
        field.at("ports").at(index).at("nodePort").invalid(nodePort, taken),
      );
  });
  if (healthPort)
    claim(portKey(healthPort), (field) => field.at("healthCheckNodePort").invalid(healthPort, taken));
  return [...claims.values()];
}

/** Each step builds on the one before, so the first that finds fault ends the request. */
export function allocateService(service: Service, old: Service | undefined, allocation: Allocation): void {
  const { spec, metadata } = service;
  const step = (run: (field: Field) => void) => {
    const causes = Field.collect((root) => run(root.at("spec")));
    if (causes.length > 0) throw invalid(Services, metadata.name, causes);
  };
  if (hasClusterIp(spec)) {
    spec.ipFamilyPolicy ??= old?.spec.ipFamilyPolicy ?? (isManual(spec) ? "RequireDualStack" : "SingleStack");
    step((field) => validateAddressFields(spec, field));
    step((field) => chooseFamilies(spec, field));
    if (!old || !hasClusterIp(old.spec)) step((field) => chooseAddress(service, allocation, field));
  }
  step((field) => choosePorts(spec, old?.spec, allocation, field));
}

/** Its owner writes its endpoints, which may be of any family. */
const isManual = (spec: ServiceSpec) => isHeadless(spec) && !spec.selector;

function chooseFamilies(spec: ServiceSpec, field: Field): void {
  const { ipFamilyPolicy: policy, clusterIPs = [], ipFamilies = [] } = spec;
  const refusePolicy = (why: string) => field.at("ipFamilyPolicy").invalid(policy, why);
  if (policy === "SingleStack") {
    if (clusterIPs.length === 2)
      refusePolicy("must be RequireDualStack or PreferDualStack for two cluster IPs");
    if (ipFamilies.length === 2)
      refusePolicy("must be RequireDualStack or PreferDualStack for two IP families");
  }
  if (isManual(spec)) {
    const [first = "IPv4", second = first === "IPv4" ? "IPv6" : "IPv4"] = ipFamilies;
    spec.ipFamilies = policy === "SingleStack" ? [first] : [first, second];
    return;
  }
  const onlyIpv4 = "this cluster has only IPv4 addresses for Services";
  if (policy === "RequireDualStack") refusePolicy(onlyIpv4);
  eachItem(clusterIPs, field.at("clusterIPs"), (address, item, index) => {
    if (index >= ipFamilies.length && familyOf(address) === "IPv6") item.invalid(clusterIPs, onlyIpv4);
  });
  eachItem(ipFamilies, field.at("ipFamilies"), (family, item) => {
    if (family !== "IPv4") item.invalid(family, onlyIpv4);
  });
  spec.ipFamilies = ["IPv4"];
}

function chooseAddress({ metadata, spec }: Service, allocation: Allocation, field: Field): void {
  if (isHeadless(spec)) return;
  const { serviceCidr } = allocation;
  const pool = addressPool(serviceCidr);
  if (spec.clusterIP) {
    const value = Number(addressValue(spec.clusterIP));
    const refuse = (why: string) => field.at("clusterIPs").invalid(spec.clusterIPs, why);
    const isApiService = metadata.namespace === "default" && metadata.name === "kubernetes";
    if (value < pool.first || value > pool.last)
      refuse(`provided IP is not in the valid range, ${serviceCidr}`);
    if (spec.clusterIP === apiServiceAddress(serviceCidr) && !isApiService)
      refuse("provided IP is already allocated");
    return;
  }
  const free = pickFree(
    pool,
    (value) => value !== pool.first && !allocation.isClaimed(addressKey(formatIpv4(value))),
  );
  if (free === undefined) throw rangeIsFull("a cluster IP", serviceCidr);
  spec.clusterIP = formatIpv4(free);
  spec.clusterIPs = [spec.clusterIP];
}

function choosePorts(
  spec: ServiceSpec,
  old: ServiceSpec | undefined,
  allocation: Allocation,
  field: Field,
): void {
  if (!mayHaveNodePorts(spec)) return;
  const { first, last } = NODE_PORTS;
  const { ports = [] } = spec;
  const own = new Set([...ports.map(({ nodePort }) => nodePort), spec.healthCheckNodePort]);
  const pick = () => {
    const free = pickFree(NODE_PORTS, (port) => !own.has(port) && !allocation.isClaimed(portKey(port)));
    if (free === undefined) throw rangeIsFull("a node port", `${first}-${last}`);
    own.add(free);
    return free;
  };
  const checkRange = (port: number | undefined, at: Field) => {
    if (port && (port < first || port > last))
      at.invalid(port, `provided port is not in the valid range, ${first}-${last}`);
  };

  // One port that is served over two protocols has one node port.
  const byPort = new Map(
    ports.filter(({ nodePort }) => nodePort).map(({ port, nodePort }) => [port, nodePort]),
  );
  eachItem(ports, field.at("ports"), (port, item) => {
    if (needsNodePorts(spec)) byPort.set(port.port, (port.nodePort ??= byPort.get(port.port) ?? pick()));
    checkRange(port.nodePort, item.at("nodePort"));
  });
  if (!needsHealthCheckPort(spec)) return;
  const healthPort = (spec.healthCheckNodePort ??= pick());
  // One that it had before is immutable, which validation reports.
  if (!old?.healthCheckNodePort) checkRange(healthPort, field.at("healthCheckNodePort"));
  if (ports.some(({ nodePort }) => nodePort === healthPort)) {
    field.at("healthCheckNodePort").invalid(healthPort, "provided port is already allocated");
  }
}

function rangeIsFull(what: string, range: string): StatusError {
  return new StatusError(500, "InternalError", `failed to allocate ${what}: range is full (${range})`);
}
