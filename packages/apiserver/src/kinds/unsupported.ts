// What the API stores but nothing acts on. docs/unsupported.md lists the same, and a test holds it to that.
import {
  allContainers,
  type ApiObject,
  type Container,
  type MetricSpec,
  type PersistentVolumeSpec,
  hostPortsOf,
  type PodSpec,
  type SecurityContext,
  type ServiceSpec,
  type VolumeMount,
} from "@reddwarf/core";
import type { Kind } from "./kind";
import { sourcesOf } from "./pod/volume-defaults";

/** By kind: what a user would expect of it, and doesn't get. */
export const UNSUPPORTED_KINDS: Readonly<Record<string, string>> = {
  CSIDriver: "CSI drivers are not called",
  CSINode: "CSI drivers are not called",
  CSIStorageCapacity: "the scheduler ignores it",
  DeviceClass: "no devices are allocated",
  Ingress: "no ingress controller serves it",
  IngressClass: "no ingress controller serves it",
  IPAddress: "it does not keep Services from getting the address",
  NetworkPolicy: "it is not enforced, so no traffic is blocked",
  ResourceClaim: "no devices are allocated",
  ResourceClaimTemplate: "no claims are made from it",
  ResourceSlice: "no devices are allocated",
  ServiceCIDR: "Services get their addresses from --service-cidr alone",
  VolumeAttachment: "no volumes are attached",
  VolumeAttributesClass: "no volumes are modified",
};

export const UNSUPPORTED_SUBRESOURCES = {
  "pods/ephemeralcontainers": "the containers are not started",
  "pods/resize": "running containers keep the resources that they started with",
};

interface UnsupportedField<Spec = PodSpec> {
  /** From the spec. */
  readonly path: string;
  readonly consequence: string;
  /** False for anything that a default or admission may have put there. */
  isUsed(spec: Spec): unknown;
}

const SUPPORTED_VOLUMES = [
  "configMap",
  "downwardAPI",
  "emptyDir",
  "ephemeral",
  "hostPath",
  "persistentVolumeClaim",
  "projected",
  "secret",
];
const FAILED_BY_AGENT = "the agent fails the pod rather than run it without";

const inAnyContainer = (isUsed: (container: Container) => unknown) => (spec: PodSpec) =>
  allContainers(spec).some(isUsed);

const inAnyContext = (isUsed: (context: SecurityContext) => unknown) => (spec: PodSpec) =>
  [spec, ...allContainers(spec)].some(({ securityContext }) => securityContext && isUsed(securityContext));

const inAnyMount = (isUsed: (mount: VolumeMount) => boolean) => (spec: PodSpec) =>
  allContainers(spec).some(({ volumeMounts }) => volumeMounts?.some(isUsed));

const inAnyVolume = (isUsed: (source: string) => boolean) => (spec: PodSpec) =>
  spec.volumes?.flatMap(sourcesOf).some(isUsed);

export const UNSUPPORTED_POD_FIELDS: readonly UnsupportedField[] = [
  {
    path: "containers[*].ports[*].hostPort",
    consequence: "with SCTP or an IPv6 hostIP, the port is reserved on the node but not forwarded",
    isUsed: (spec) =>
      !spec.hostNetwork &&
      hostPortsOf(spec).some(({ protocol, address }) => protocol === "SCTP" || address?.includes(":")),
  },
  {
    path: "containers[*].resizePolicy",
    consequence: "running containers are not resized",
    isUsed: inAnyContainer(({ resizePolicy }) => resizePolicy),
  },
  { path: "resourceClaims", consequence: "no devices are allocated", isUsed: (spec) => spec.resourceClaims },
  {
    path: "resources.limits",
    consequence: "only the limits of each container are enforced",
    isUsed: (spec) => spec.resources?.limits,
  },
  { path: "hostUsers", consequence: FAILED_BY_AGENT, isUsed: (spec) => spec.hostUsers === false },
  {
    path: "securityContext.appArmorProfile",
    consequence: FAILED_BY_AGENT,
    isUsed: inAnyContext(({ appArmorProfile }) => appArmorProfile && appArmorProfile.type !== "Unconfined"),
  },
  {
    path: "securityContext.seLinuxOptions",
    consequence: FAILED_BY_AGENT,
    isUsed: inAnyContext(({ seLinuxOptions = {} }) => Object.keys(seLinuxOptions).length),
  },
  {
    path: "volumes[*].emptyDir.sizeLimit",
    consequence: "on disk, no pod is evicted for passing it",
    isUsed: (spec) =>
      spec.volumes?.some(({ emptyDir }) => emptyDir?.sizeLimit && emptyDir.medium !== "Memory"),
  },
  {
    path: "containers[*].volumeMounts[*].mountPropagation",
    consequence: "mounts that are made later reach neither the container nor the host",
    isUsed: inAnyMount(({ mountPropagation = "None" }) => mountPropagation !== "None"),
  },
  {
    path: "containers[*].volumeMounts[*].recursiveReadOnly",
    consequence: FAILED_BY_AGENT,
    isUsed: inAnyMount(({ recursiveReadOnly }) => recursiveReadOnly === "Enabled"),
  },
  {
    path: "containers[*].volumeDevices",
    consequence: "no block device is given to a container, so the pod waits",
    isUsed: inAnyContainer(({ volumeDevices }) => volumeDevices?.length),
  },
  {
    path: "volumes[*]",
    consequence: `the only types that are mounted are ${SUPPORTED_VOLUMES.join(", ")}`,
    isUsed: inAnyVolume((source) => !SUPPORTED_VOLUMES.includes(source)),
  },
];

export const UNSUPPORTED_VOLUME_FIELDS: readonly UnsupportedField<PersistentVolumeSpec>[] = [
  {
    path: "csi (or nfs, or the like)",
    consequence: "only local and hostPath volumes are mounted, and a pod waits for any other",
    isUsed: ({ local, hostPath }) => !local && !hostPath,
  },
  {
    path: "volumeMode: Block",
    consequence: "no block device is given to a container",
    isUsed: ({ volumeMode }) => volumeMode === "Block",
  },
  {
    path: "mountOptions",
    consequence: "a pod waits rather than mount the volume without them",
    isUsed: ({ mountOptions }) => mountOptions?.length,
  },
  {
    path: "persistentVolumeReclaimPolicy: Recycle",
    consequence: "a released volume keeps its data, and becomes Failed",
    isUsed: (spec) => spec.persistentVolumeReclaimPolicy === "Recycle",
  },
];

export const UNSUPPORTED_SERVICE_FIELDS: readonly UnsupportedField<ServiceSpec>[] = [
  {
    path: "ports[*].protocol",
    consequence: "SCTP is not forwarded",
    isUsed: ({ ports, clusterIP }) =>
      clusterIP !== "None" && ports?.some(({ protocol }) => protocol === "SCTP"),
  },
  {
    path: "externalIPs",
    consequence: "IPv6 addresses are not served",
    isUsed: ({ externalIPs }) => externalIPs?.some((address) => address.includes(":")),
  },
  {
    path: "externalName",
    consequence: "it counts only in a Service of the type ExternalName",
    isUsed: ({ externalName, type }) => externalName && type !== "ExternalName",
  },
  {
    path: "loadBalancerIP",
    consequence: "the Service gets the nodes' addresses",
    isUsed: (spec) => spec.loadBalancerIP && !spec.loadBalancerClass,
  },
  {
    path: "trafficDistribution",
    consequence: "near backends are not preferred",
    isUsed: (spec) => spec.trafficDistribution,
  },
  {
    path: "healthCheckNodePort",
    consequence: "nothing answers on it",
    // It is allocated for every LoadBalancer whose policy is Local, but only an outside balancer would ask.
    isUsed: (spec) => spec.loadBalancerClass && spec.externalTrafficPolicy === "Local",
  },
];

export function unsupportedServiceWarnings(spec: ServiceSpec): string[] {
  return UNSUPPORTED_SERVICE_FIELDS.filter((field) => field.isUsed(spec)).map(({ path, consequence }) =>
    notActedOn(`spec.${path}`, consequence),
  );
}

/** All that the author of an object is warned of. */
export function warningsFor<T extends ApiObject>(kind: Kind<T>, object: T): string[] {
  const warnings = kind.warnings?.(object) ?? [];
  const consequence = !kind.custom && UNSUPPORTED_KINDS[kind.resource.kind];
  return consequence ? [notActedOn(kind.resource.kind, consequence), ...warnings] : warnings;
}

export function unsupportedSubresourceWarning(name: keyof typeof UNSUPPORTED_SUBRESOURCES): string {
  return notActedOn(`a change through ${name}`, UNSUPPORTED_SUBRESOURCES[name]);
}

export function unsupportedFieldWarnings(spec: PodSpec, specPath: string): string[] {
  return UNSUPPORTED_POD_FIELDS.filter((field) => field.isUsed(spec)).map(({ path, consequence }) =>
    notActedOn(`${specPath}.${path}`, consequence),
  );
}

export function unsupportedMetricWarnings(metrics: readonly MetricSpec[]): string[] {
  return metrics.flatMap(({ type, resource, containerResource }, index) => {
    const name = (resource ?? containerResource)?.name;
    if (name === "cpu" || name === "memory") return [];
    const consequence = `only CPU and memory are measured, so this ${type} metric keeps the target from shrinking`;
    return notActedOn(`spec.metrics[${index}]`, consequence);
  });
}

export function unsupportedVolumeWarnings(spec: PersistentVolumeSpec): string[] {
  return UNSUPPORTED_VOLUME_FIELDS.filter((field) => field.isUsed(spec)).map(({ path, consequence }) =>
    notActedOn(`spec.${path}`, consequence),
  );
}

function notActedOn(what: string, consequence: string): string {
  return `${what} is stored, but Reddwarf does not act on it yet: ${consequence}`;
}
