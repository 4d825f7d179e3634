// What the API stores but nothing acts on. docs/unsupported.md lists the same, and a test holds it to that.
import { allContainers, type Container, type PodSpec, type Resource } from "@reddwarf/core";
import { sourcesOf } from "./pod/volume-defaults";

/** By kind: what a user would expect of it, and doesn't get. */
export const UNSUPPORTED_KINDS: Readonly<Record<string, string>> = {
  CronJob: "no Jobs are started for it",
  DaemonSet: "no pods are created for it",
  Job: "no pods are created for it",
  ReplicationController: "no pods are created for it",
  StatefulSet: "no pods are created for it",
};

interface UnsupportedField {
  /** From the pod spec. */
  readonly path: string;
  readonly consequence: string;
  /** False for anything that a default or admission may have put there. */
  isUsed(spec: PodSpec): unknown;
}

const SUPPORTED_VOLUMES = ["configMap", "downwardAPI", "emptyDir", "hostPath", "projected", "secret"];
const CLAIMED_VOLUMES = ["persistentVolumeClaim", "ephemeral"];
const IGNORED_BY_SCHEDULER = "the scheduler ignores it";

const inAnyContainer = (isUsed: (container: Container) => unknown) => (spec: PodSpec) =>
  allContainers(spec).some(isUsed);

const inAnyVolume = (isUsed: (source: string) => boolean) => (spec: PodSpec) =>
  spec.volumes?.flatMap(sourcesOf).some(isUsed);

export const UNSUPPORTED_POD_FIELDS: readonly UnsupportedField[] = [
  {
    path: "affinity.podAffinity",
    consequence: IGNORED_BY_SCHEDULER,
    isUsed: ({ affinity }) => affinity?.podAffinity,
  },
  {
    path: "affinity.podAntiAffinity",
    consequence: IGNORED_BY_SCHEDULER,
    isUsed: ({ affinity }) => affinity?.podAntiAffinity,
  },
  {
    path: "topologySpreadConstraints",
    consequence: IGNORED_BY_SCHEDULER,
    isUsed: (spec) => spec.topologySpreadConstraints,
  },
  {
    path: "containers[*].ports[*].hostPort",
    consequence: "the port is reserved on the node, but not forwarded",
    isUsed: (spec) =>
      !spec.hostNetwork && allContainers(spec).some(({ ports }) => ports?.some((port) => port.hostPort)),
  },
  {
    path: "containers[*].resizePolicy",
    consequence: "running containers are not resized",
    isUsed: inAnyContainer(({ resizePolicy }) => resizePolicy),
  },
  {
    path: "ephemeralContainers",
    consequence: "they are not started",
    isUsed: (spec) => spec.ephemeralContainers,
  },
  { path: "resourceClaims", consequence: "no devices are allocated", isUsed: (spec) => spec.resourceClaims },
  {
    path: "subdomain",
    consequence: "there is no cluster DNS to publish it in",
    isUsed: (spec) => spec.subdomain,
  },
  ...CLAIMED_VOLUMES.map((name) => ({
    path: `volumes[*].${name}`,
    consequence: "claims are neither bound nor mounted",
    isUsed: inAnyVolume((source) => source === name),
  })),
  {
    path: "volumes[*]",
    consequence: `the only types that are mounted are ${SUPPORTED_VOLUMES.join(", ")}`,
    isUsed: inAnyVolume((source) => !SUPPORTED_VOLUMES.includes(source) && !CLAIMED_VOLUMES.includes(source)),
  },
];

export function unsupportedKindWarnings({ kind }: Pick<Resource, "kind">): string[] {
  const consequence = UNSUPPORTED_KINDS[kind];
  return consequence ? [notActedOn(kind, consequence)] : [];
}

export function unsupportedFieldWarnings(spec: PodSpec, specPath: string): string[] {
  return UNSUPPORTED_POD_FIELDS.filter((field) => field.isUsed(spec)).map(({ path, consequence }) =>
    notActedOn(`${specPath}.${path}`, consequence),
  );
}

function notActedOn(what: string, consequence: string): string {
  return `${what} is stored, but Reddwarf does not act on it yet: ${consequence}`;
}
