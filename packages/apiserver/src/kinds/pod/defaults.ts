import {
  allContainers,
  type Container,
  type LifecycleHandler,
  type Pod,
  type PodSpec,
  type Probe,
} from "@reddwarf/core";
import { defaultPodRequests, roundResources } from "./resource-defaults";
import { defaultDownwardRefs, defaultVolume } from "./volume-defaults";

/** The defaults that pods and templates share. */
export function defaultPodSpec(spec: PodSpec): void {
  // A missing list is null. Validation refuses it, but admission reads it first.
  if (!Array.isArray(spec.containers)) spec.containers = [];
  spec.restartPolicy ??= "Always";
  spec.terminationGracePeriodSeconds ??= 30;
  spec.dnsPolicy ??= "ClusterFirst";
  spec.securityContext ??= {};
  spec.schedulerName ??= "default-scheduler";
  syncServiceAccount(spec);
  roundResources(spec);
  spec.volumes?.forEach(defaultVolume);
  spec.initContainers?.forEach(defaultContainer);
  spec.containers.forEach(defaultContainer);
  spec.ephemeralContainers?.forEach(defaultContainer);
}

export function defaultPod({ spec, status }: Pod): void {
  defaultPodSpec(spec);
  spec.enableServiceLinks ??= true;
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) spec.terminationGracePeriodSeconds = 1;
  defaultPodRequests(spec);
  if (spec.hostNetwork) {
    for (const port of allContainers(spec).flatMap(({ ports = [] }) => ports)) {
      port.hostPort ??= port.containerPort || undefined;
    }
  }
  // The single address is the older field, and wins where the two disagree.
  if (status.podIP && status.podIP !== status.podIPs?.[0]?.ip) status.podIPs = [{ ip: status.podIP }];
  else if (status.podIPs) status.podIP = status.podIPs[0]?.ip;
}

/** `serviceAccount` is an older name for `serviceAccountName`. */
export function syncServiceAccount(spec: PodSpec): void {
  const name = spec.serviceAccountName ?? spec.serviceAccount;
  if (name) spec.serviceAccountName = spec.serviceAccount = name;
}

function defaultContainer(container: Container): void {
  container.terminationMessagePath ??= "/dev/termination-log";
  container.terminationMessagePolicy ??= "File";
  container.imagePullPolicy ??= meansLatest(container.image ?? "") ? "Always" : "IfNotPresent";
  for (const port of container.ports ?? []) port.protocol ??= "TCP";
  for (const { valueFrom } of container.env ?? []) if (valueFrom) defaultDownwardRefs(valueFrom);
  defaultProbe(container.livenessProbe);
  defaultProbe(container.readinessProbe);
  defaultProbe(container.startupProbe);
  defaultHandler(container.lifecycle?.postStart);
  defaultHandler(container.lifecycle?.preStop);
}

const REFERENCE_LENGTH_MAX = 255 + ":latest".length;
const IMAGE_ID = /^[a-f\d]{64}$/;
const HOST = String.raw`(?:[a-zA-Z\d](?:[a-zA-Z\d.-]*[a-zA-Z\d])?|\[[a-fA-F\d:]+\])(?::\d+)?`;
const PATH_PART = String.raw`[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*`;
const LATEST = new RegExp(
  String.raw`^(?:${HOST}/)?${PATH_PART}(?:/${PATH_PART})*(?::latest(?:@sha\d+:[a-f\d]{64,})?)?$`,
);

/** Whether it is a well-formed reference with the tag `latest`, or with neither a tag nor a digest. */
function meansLatest(image: string): boolean {
  return image.length <= REFERENCE_LENGTH_MAX && LATEST.test(image) && !IMAGE_ID.test(image);
}

function defaultProbe(probe: Probe | undefined): void {
  if (!probe) return;
  probe.timeoutSeconds ??= 1;
  probe.periodSeconds ??= 10;
  probe.successThreshold ??= 1;
  probe.failureThreshold ??= 3;
  if (probe.grpc) probe.grpc.service ??= "";
  defaultHandler(probe);
}

function defaultHandler(handler: Pick<LifecycleHandler, "httpGet"> | undefined): void {
  if (!handler?.httpGet) return;
  handler.httpGet.path ??= "/";
  handler.httpGet.scheme ??= "HTTP";
}
