import { isSidecar, type PodSpec, type PodStatus } from "@reddwarf/core";
import { containersOfAllLists } from "./spec/each-container";

/** Kubernetes 1.34 knows these fields but has their features switched off, and drops them without a word. */
export function dropGatedFields(spec: PodSpec): void {
  delete spec.hostnameOverride;
  if (spec.volumes?.some(({ image }) => image)) dropImageVolumes(spec);
  for (const { projected } of spec.volumes ?? []) {
    for (const source of projected?.sources ?? []) {
      delete source.clusterTrustBundle;
      delete source.podCertificate;
    }
  }
  for (const container of spec.containers) delete container.restartPolicy;
  for (const container of spec.initContainers ?? [])
    if (!isSidecar(container)) delete container.restartPolicy;
  for (const container of containersOfAllLists(spec)) {
    delete container.restartPolicyRules;
    for (const { valueFrom } of container.env ?? []) delete valueFrom?.fileKeyRef;
    if (container.lifecycle?.stopSignal === undefined) continue;
    delete container.lifecycle.stopSignal;
    if (Object.keys(container.lifecycle).length === 0) delete container.lifecycle;
  }
}

function dropImageVolumes(spec: PodSpec): void {
  const names = new Set(spec.volumes?.filter(({ image }) => image).map(({ name }) => name));
  const without = <T extends { name: string }>(list: T[] = []) => {
    const kept = list.filter(({ name }) => !names.has(name));
    return kept.length > 0 ? kept : undefined;
  };
  spec.volumes = without(spec.volumes);
  for (const container of containersOfAllLists(spec))
    container.volumeMounts = without(container.volumeMounts);
}

export function dropGatedStatusFields(status: PodStatus): void {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = status;
  delete status.extendedResourceClaimStatus;
  for (const container of [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses]) {
    delete container.allocatedResourcesStatus;
  }
}
