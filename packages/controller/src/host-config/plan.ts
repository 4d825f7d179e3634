import type { Fields, HostConfig } from "@reddwarf/client";
import { BRAND_ANNOTATION, type DaemonSet, type Deployment } from "@reddwarf/core";

export interface HostCounts {
  readonly desiredHosts: number;
  readonly hosts: number;
  readonly readyHosts: number;
  /** Whether all that run are of the present template. */
  readonly isCurrent: boolean;
}

/** It is in the operator's API group, so two operators under different groups leave each other's pods alone. */
export const hostLabel = (group: string) => `${group}/host-config`;

export function daemonSetFor({ metadata, spec }: HostConfig, group: string) {
  const { image, env, args, brand, schedulingOptions: { resources, podTemplateAdditions } = {} } = spec;
  const labels = { [hostLabel(group)]: metadata.name };
  const template = {
    metadata: { labels, annotations: brand === undefined ? undefined : { [BRAND_ANNOTATION]: brand } },
    spec: { ...podTemplateAdditions, containers: [{ name: "host", image, env, args, resources }] },
  };
  return {
    metadata: { labels },
    spec: { selector: { matchLabels: labels }, template },
  } satisfies Fields<DaemonSet>;
}

export function deploymentFor(config: HostConfig, group: string): Fields<Deployment> {
  const { metadata, spec } = daemonSetFor(config, group);
  return { metadata, spec: { ...spec, replicas: config.spec.replicas } };
}

export function countsOfDeployment({ metadata, spec, status }: Deployment): HostCounts {
  const { replicas: hosts = 0, readyReplicas: readyHosts = 0, updatedReplicas = 0 } = status;
  const isCurrent = status.observedGeneration === metadata.generation && updatedReplicas === hosts;
  return { desiredHosts: spec.replicas ?? 0, hosts, readyHosts, isCurrent };
}

export function countsOfDaemonSet({ metadata, status }: DaemonSet): HostCounts {
  const {
    desiredNumberScheduled: desiredHosts,
    currentNumberScheduled: hosts,
    numberReady: readyHosts,
  } = status;
  const isCurrent =
    status.observedGeneration === metadata.generation && (status.updatedNumberScheduled ?? 0) === hosts;
  return { desiredHosts, hosts, readyHosts, isCurrent };
}

export function readiness({ desiredHosts, readyHosts, isCurrent }: HostCounts) {
  const message = `${readyHosts} of ${desiredHosts} hosts are ready`;
  if (!isCurrent) return { status: false, reason: "RollingOut", message };
  const status = readyHosts >= desiredHosts;
  return { status, reason: status ? "HostsReady" : "HostsNotReady", message };
}
