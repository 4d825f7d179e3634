// What a pod may ask for and a runtime may lack. A security setting fails the pod, and the rest gives a warning.
import {
  allContainers,
  type Container,
  type Pod,
  type PodSecurityContext,
  RUNTIME_CLASS_ANNOTATION,
  type SecurityContext,
  zoneCapsOf,
  TOKEN_VOLUME_PREFIX,
} from "@reddwarf/core";
import type { Feature, Runtime } from "../runtimes/runtime";

type Security = SecurityContext & PodSecurityContext;

interface Setting {
  readonly field: string;
  /** Without one, no runtime has it. */
  readonly needs?: Feature;
  readonly isAsked: (container: Container & { security: Security }, pod: Pod) => unknown;
}

/** Those that affect the pod alone. */
const SAFE_SYSCTL =
  /^(kernel.shm_rmid_forced|net.ipv4.(ping_group_range|ip_(local_port_range|local_reserved_ports|unprivileged_port_start)|tcp_(syncookies|fin_timeout|[rw]mem|keepalive_(time|intvl|probes))))$/;

const isConfining = (profile?: { type: string }) => profile && profile.type !== "Unconfined";
const isOther = (id: number | undefined, own: number | undefined) => id !== undefined && id !== own;
const hasSizeLimit = ({ spec }: Pod, medium: string) =>
  spec.volumes?.some(({ emptyDir }) => emptyDir?.sizeLimit && (emptyDir.medium ?? "") === medium);

const SECURITY_SETTINGS: readonly Setting[] = [
  { field: "runAsUser", needs: "users", isAsked: (c) => isOther(c.security.runAsUser, process.getuid?.()) },
  { field: "runAsGroup", needs: "users", isAsked: (c) => isOther(c.security.runAsGroup, process.getgid?.()) },
  {
    field: "readOnlyRootFilesystem",
    needs: "confinement",
    isAsked: (c) => c.security.readOnlyRootFilesystem,
  },
  {
    field: "allowPrivilegeEscalation",
    needs: "confinement",
    isAsked: (c) => c.security.allowPrivilegeEscalation === false,
  },
  { field: "capabilities.drop", needs: "confinement", isAsked: (c) => c.security.capabilities?.drop?.length },
  { field: "seccompProfile", needs: "confinement", isAsked: (c) => isConfining(c.security.seccompProfile) },
  { field: "sysctls", needs: "confinement", isAsked: (c) => c.security.sysctls?.length },
  {
    field: "unsafe sysctls",
    isAsked: (c) => c.security.sysctls?.some(({ name }) => !SAFE_SYSCTL.test(name)),
  },
  { field: "appArmorProfile", isAsked: (c) => isConfining(c.security.appArmorProfile) },
  { field: "seLinuxOptions", isAsked: (c) => Object.keys(c.security.seLinuxOptions ?? {}).length },
  {
    field: "recursiveReadOnly",
    isAsked: (c) => c.volumeMounts?.some(({ recursiveReadOnly }) => recursiveReadOnly === "Enabled"),
  },
  { field: "hostUsers", isAsked: (_, { spec }) => spec.hostUsers === false },
  {
    // Reddwarf's API server makes its handler the pod's brand. Another's leaves us to guess what it promises.
    field: "runtimeClassName",
    isAsked: (_, { spec, metadata }) =>
      spec.runtimeClassName && spec.runtimeClassName !== metadata.annotations?.[RUNTIME_CLASS_ANNOTATION],
  },
];

const OTHER_SETTINGS: readonly Setting[] = [
  {
    field: "resources.limits",
    needs: "limits",
    isAsked: (c) => c.resources?.limits?.cpu ?? c.resources?.limits?.memory,
  },
  {
    field: "a limit that other containers of the pod lack",
    needs: "confinement",
    isAsked: ({ resources: { limits = {} } = {} }, { spec }) =>
      (limits.cpu && !zoneCapsOf(spec).cpuMillis) || (limits.memory && !zoneCapsOf(spec).memoryBytes),
  },
  { field: "tty", needs: "terminal", isAsked: (c) => c.tty },
  { field: "privileged", needs: "confinement", isAsked: (c) => c.security.privileged },
  { field: "capabilities.add", needs: "confinement", isAsked: (c) => c.security.capabilities?.add?.length },
  { field: "supplementalGroups", needs: "users", isAsked: (c) => c.security.supplementalGroups?.length },
  { field: "resources.limits.ephemeral-storage", isAsked: (c) => c.resources?.limits?.["ephemeral-storage"] },
  { field: "the limits of the pod as a whole", isAsked: (_, { spec }) => spec.resources?.limits },
  { field: "restartPolicyRules", isAsked: (c) => c.restartPolicyRules?.length },
  { field: "ephemeralContainers", isAsked: (_, { spec }) => spec.ephemeralContainers?.length },
  { field: "resourceClaims", isAsked: (_, { spec }) => spec.resourceClaims?.length },
  { field: "volumeDevices", isAsked: (c) => c.volumeDevices?.length },
  {
    field: "volumeMounts (they are links below $REDDWARF_MOUNTS)",
    needs: "isolation",
    isAsked: (c) => c.volumeMounts?.some(({ name }) => !name.startsWith(TOKEN_VOLUME_PREFIX)),
  },
  {
    field: "mountPropagation",
    isAsked: (c) => c.volumeMounts?.some(({ mountPropagation = "None" }) => mountPropagation !== "None"),
  },
  { field: "fsGroup", needs: "users", isAsked: (c) => isOther(c.security.fsGroup, process.getgid?.()) },
  { field: "the sizeLimit of an emptyDir on disk", isAsked: (_, pod) => hasSizeLimit(pod, "") },
  {
    field: "the sizeLimit of an emptyDir in memory",
    needs: "isolation",
    isAsked: (_, pod) => hasSizeLimit(pod, "Memory"),
  },
  {
    field: "hostPort",
    needs: "network",
    isAsked: (c, { spec }) => !spec.hostNetwork && c.ports?.some(({ hostPort }) => hostPort),
  },
  { field: "hostAliases", needs: "isolation", isAsked: (_, { spec }) => spec.hostAliases?.length },
  { field: "setHostnameAsFQDN", needs: "isolation", isAsked: (_, { spec }) => spec.setHostnameAsFQDN },
  { field: "dnsConfig", needs: "isolation", isAsked: (_, { spec }) => spec.dnsConfig },
];

/** A container's own settings, and the pod's where it has none. */
export function securityOf({ spec }: Pod, container: Container): Security {
  return { ...spec.securityContext, ...container.securityContext };
}

export function unmetSecuritySettings(pod: Pod, runtime: Pick<Runtime, "features">): string[] {
  return unmet(SECURITY_SETTINGS, pod, runtime.features);
}

export function ignoredSettings(pod: Pod, runtime: Pick<Runtime, "features">): string[] {
  return unmet(OTHER_SETTINGS, pod, runtime.features);
}

function unmet(settings: readonly Setting[], pod: Pod, features: ReadonlySet<Feature>): string[] {
  // Where nothing runs, nothing can break a rule.
  if (!features.has("processes")) return [];
  const containers = allContainers(pod.spec).map((each) => ({ ...each, security: securityOf(pod, each) }));
  return settings
    .filter(({ needs }) => !needs || !features.has(needs))
    .filter(({ isAsked }) => containers.some((container) => isAsked(container, pod)))
    .map(({ field }) => field);
}
