// What the workloads create. `run` tells one run's objects from all others.
import {
  BRAND_LABEL_PREFIX,
  DEFAULT_BRAND,
  HOSTNAME_LABEL,
  type Node,
  type PodSpec,
  timestamp,
  ZONE_LABEL,
} from "@reddwarf/core";

/** As a label it draws a run's pods to its nodes, and as a taint it keeps other pods off them. */
export const RUN_KEY = "bench.reddwarf.io/run";
export const OTHER_BRANDS = ["lx", "sparse", "bhyve"];
export const ZONES = 3;

const KILOBYTE = "k".repeat(1000);
const ROOM = { cpu: "32", memory: "128Gi", pods: "110" };

export function configMap(name: string, text = KILOBYTE) {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { text } };
}

export function pod(name: string, spec: PodSpec, app = "bench") {
  return { apiVersion: "v1", kind: "Pod", metadata: { name, labels: { app } }, spec };
}

export function podSpec(run: string, requests = { cpu: "100m", memory: "64Mi" }): PodSpec {
  return {
    nodeSelector: { [RUN_KEY]: run },
    // Also the taints of a node that the cluster has found silent.
    tolerations: [{ operator: "Exists" }],
    containers: [{ name: "main", image: "bench.invalid/none", resources: { requests } }],
  };
}

/** Only an object: nothing renews its lease or runs its pods. Each zone has every brand. */
export function node(run: string, index: number) {
  const name = `${run}-${index}`;
  const brands = [DEFAULT_BRAND, OTHER_BRANDS[Math.floor(index / ZONES) % OTHER_BRANDS.length]];
  const labels = {
    [RUN_KEY]: run,
    [HOSTNAME_LABEL]: name,
    [ZONE_LABEL]: `zone-${index % ZONES}`,
    ...Object.fromEntries(brands.map((brand) => [BRAND_LABEL_PREFIX + brand, "true"])),
  };
  const spec: Node["spec"] = { taints: [{ key: RUN_KEY, value: run, effect: "NoSchedule" }] };
  const conditions = [{ type: "Ready", status: "True", lastHeartbeatTime: timestamp() }];
  return { metadata: { name, labels }, spec, status: { capacity: ROOM, allocatable: ROOM, conditions } };
}
