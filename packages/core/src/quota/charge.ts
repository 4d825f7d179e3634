// What one object counts for under a ResourceQuota. Admission and the quota controller must agree on it.
import type { ApiObject } from "../api/object";
import { qualifiedName, type Resource } from "../api/resource";
import { PersistentVolumeClaims, Pods, Services } from "../api/resources.generated";
import type { PersistentVolumeClaim, Pod, PodSpec, Service } from "../api/types.generated";
import { isPodFinished, podTotals } from "../pod";
import { Quantity } from "../quantity";

export interface QuotaCharge {
  /** By the names that `spec.hard` uses. */
  readonly amounts: ReadonlyMap<string, Quantity>;
  /** The scopes that the object is in, each with its values. An empty list means that it is not in that one. */
  readonly scopes?: Readonly<Record<string, readonly string[]>>;
  /** When the charge falls without the object having changed. */
  readonly validUntilMs?: number;
}

const ONE = Quantity.of(1);
const STORAGE_CLASS_INFIX = ".storageclass.storage.k8s.io/";
const COMPUTE =
  /^((requests\.|limits\.)?(cpu|memory|ephemeral-storage)|(requests\.)?hugepages-.+|requests\..+\/.+)$/;
/** Kinds whose plain name counts them, as `count/NAME` does for any kind. */
const COUNTED_BY_NAME = new Set([
  "configmaps",
  "persistentvolumeclaims",
  "pods",
  "replicationcontrollers",
  "resourcequotas",
  "secrets",
  "services",
]);

/** The qualified name of the kind whose objects use up a name in `spec.hard`, if there is one. */
export function kindChargedFor(name: string): string | undefined {
  if (name.startsWith("count/")) {
    const kind = name.slice("count/".length);
    // The cluster must stay able to report that a quota is used up.
    return kind === "events" || kind === "events.events.k8s.io" ? undefined : kind;
  }
  if (COUNTED_BY_NAME.has(name)) return name;
  if (name === "services.nodeports" || name === "services.loadbalancers") return Services.plural;
  if (name === "requests.storage" || name.includes(STORAGE_CLASS_INFIX)) return PersistentVolumeClaims.plural;
  return COMPUTE.test(name) ? Pods.plural : undefined;
}

export function quotaChargeOf(resource: Resource, object: ApiObject, nowMs: number): QuotaCharge {
  const kind = qualifiedName(resource);
  const amounts = new Map([[`count/${kind}`, ONE]]);
  if (kind === Pods.plural) return chargePod(object as Pod, amounts, nowMs);
  if (COUNTED_BY_NAME.has(kind)) amounts.set(kind, ONE);
  if (kind === Services.plural) return chargeService(object as Service, amounts);
  if (kind === PersistentVolumeClaims.plural) return chargeClaim(object as PersistentVolumeClaim, amounts);
  return { amounts };
}

type Amounts = Map<string, Quantity>;

function chargePod(pod: Pod, amounts: Amounts, nowMs: number): QuotaCharge {
  const scopes = scopesOfPod(pod);
  const { deletionTimestamp, deletionGracePeriodSeconds = 0 } = pod.metadata;
  // A pod that is stuck on a lost node must not keep its replacement out.
  const validUntilMs = deletionTimestamp
    ? Date.parse(deletionTimestamp) + deletionGracePeriodSeconds * 1000
    : Infinity;
  if (isPodFinished(pod) || nowMs >= validUntilMs) return { amounts, scopes };

  amounts.set("pods", ONE);
  const requests = podTotals(pod.spec, "requests");
  const limits = podTotals(pod.spec, "limits");
  for (const [name, text] of Object.entries(pod.spec.overhead ?? {})) {
    const overhead = Quantity.parse(text);
    requests.set(name, requests.get(name)?.plus(overhead) ?? overhead);
    const limit = limits.get(name);
    if (limit) limits.set(name, limit.plus(overhead));
  }
  for (const [name, amount] of requests) {
    amounts.set(`requests.${name}`, amount);
    if (!name.includes("/")) amounts.set(name, amount);
  }
  for (const [name, amount] of limits) amounts.set(`limits.${name}`, amount);
  return { amounts, scopes, validUntilMs };
}

function scopesOfPod({ spec, status }: Pod): QuotaCharge["scopes"] {
  const onlyIf = (isIn: boolean) => (isIn ? IN : OUT);
  return {
    Terminating: onlyIf(spec.activeDeadlineSeconds !== undefined),
    NotTerminating: onlyIf(spec.activeDeadlineSeconds === undefined),
    BestEffort: onlyIf(status.qosClass === "BestEffort"),
    NotBestEffort: onlyIf(status.qosClass !== "BestEffort"),
    CrossNamespacePodAffinity: onlyIf(looksAtOtherNamespaces(spec)),
    PriorityClass: spec.priorityClassName ? [spec.priorityClassName] : OUT,
  };
}

const IN = [""];
const OUT: string[] = [];

function looksAtOtherNamespaces({ affinity }: PodSpec): boolean {
  return [affinity?.podAffinity, affinity?.podAntiAffinity]
    .flatMap((rules) => [
      ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((wish) => wish.podAffinityTerm),
    ])
    .some((term) => term.namespaces?.length || term.namespaceSelector);
}

function chargeService({ spec }: Service, amounts: Amounts): QuotaCharge {
  const { type, ports = [], allocateLoadBalancerNodePorts } = spec;
  if (type === "LoadBalancer") amounts.set("services.loadbalancers", ONE);
  if (type === "LoadBalancer" || type === "NodePort") {
    const onNodes = allocateLoadBalancerNodePorts === false ? ports.filter((port) => port.nodePort) : ports;
    amounts.set("services.nodeports", Quantity.of(onNodes.length));
  }
  return { amounts };
}

function chargeClaim({ metadata, spec, status }: PersistentVolumeClaim, amounts: Amounts): QuotaCharge {
  const requested = Quantity.parse(spec.resources?.requests?.storage ?? 0);
  const allocated = Quantity.parse(status.allocatedResources?.storage ?? 0);
  const { units, format } = allocated.compare(requested) > 0 ? allocated : requested;
  const storage = Quantity.of(units, format);
  amounts.set("requests.storage", storage);
  const storageClass = metadata.annotations?.[STORAGE_CLASS_ANNOTATION] ?? spec.storageClassName;
  if (storageClass) {
    amounts.set(`${storageClass}${STORAGE_CLASS_INFIX}persistentvolumeclaims`, ONE);
    amounts.set(`${storageClass}${STORAGE_CLASS_INFIX}requests.storage`, storage);
  }
  const attributeClasses = [
    spec.volumeAttributesClassName,
    status.currentVolumeAttributesClassName,
    status.modifyVolumeStatus?.targetVolumeAttributesClassName,
  ];
  return { amounts, scopes: { VolumeAttributesClass: attributeClasses.flatMap((name) => name || []) } };
}

/** On a claim: the older way to name its class, which wins over the field. */
export const STORAGE_CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class";
