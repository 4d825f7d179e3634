// The baseline standard: nothing that is known to lead out of a container.
import type { Container, PodTemplateSpec } from "@reddwarf/core";
import { type Check, inContainers, inContexts, strays } from "./check";

// prettier-ignore
const DEFAULT_CAPABILITIES = [
  "AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP",
  "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
];

// Each with the minor version from which it is allowed.
const SELINUX_TYPES = { container_t: 0, container_init_t: 0, container_kvm_t: 0, container_engine_t: 31 };
const SAFE_SYSCTLS = {
  "kernel.shm_rmid_forced": 0,
  "net.ipv4.ip_local_port_range": 0,
  "net.ipv4.ip_unprivileged_port_start": 0,
  "net.ipv4.ping_group_range": 0,
  "net.ipv4.tcp_syncookies": 0,
  "net.ipv4.ip_local_reserved_ports": 27,
  "net.ipv4.tcp_fin_timeout": 29,
  "net.ipv4.tcp_keepalive_intvl": 29,
  "net.ipv4.tcp_keepalive_probes": 29,
  "net.ipv4.tcp_keepalive_time": 29,
  "net.ipv4.tcp_rmem": 32,
  "net.ipv4.tcp_wmem": 32,
};

const APPARMOR_ANNOTATION = /^container\.apparmor\.security\.beta\.kubernetes\.io\//;
const SECCOMP_ANNOTATION =
  /^(container\.seccomp\.security\.alpha\.kubernetes\.io\/|seccomp\.security\.alpha\.kubernetes\.io\/pod$)/;
const SECCOMP_FIELD_SINCE = 19;

export const BASELINE: readonly Check[] = [
  {
    reason: "forbidden AppArmor profile",
    faults: (pod) => [
      ...inContexts(pod, ({ appArmorProfile }) => appArmorProfile?.type === "Unconfined" && "is Unconfined"),
      ...strayAnnotations(pod, APPARMOR_ANNOTATION, /^(runtime\/default|localhost\/.*|)$/),
    ],
  },
  {
    reason: "non-default capabilities",
    faults: (pod) =>
      inContainers(pod, ({ securityContext }) =>
        strays("adds", securityContext?.capabilities?.add, DEFAULT_CAPABILITIES),
      ),
  },
  {
    reason: "host namespaces",
    faults: ({ spec }) =>
      (["hostNetwork", "hostPID", "hostIPC"] as const).flatMap((field) =>
        spec[field] ? `${field}=true` : [],
      ),
  },
  {
    reason: "hostPath volumes",
    faults: ({ spec }) =>
      spec.volumes?.flatMap(({ name, hostPath }) => (hostPath ? `volume "${name}"` : [])) ?? [],
  },
  {
    reason: "hostPort",
    faults: (pod) =>
      inContainers(pod, ({ ports }) =>
        strays(
          "takes",
          ports?.map(({ hostPort = 0 }) => String(hostPort)),
          ["0"],
        ),
      ),
  },
  {
    reason: "probe or lifecycle host",
    since: 34,
    faults: (pod) => inContainers(pod, (container) => strays("names", hostsCalledFor(container), [""])),
  },
  {
    reason: "privileged",
    faults: (pod) =>
      inContainers(pod, ({ securityContext }) => securityContext?.privileged && "is privileged"),
  },
  {
    reason: "procMount",
    faults: (pod) =>
      inContainers(pod, ({ securityContext }) =>
        strays("wants /proc", [securityContext?.procMount ?? "Default"], ["Default"]),
      ),
  },
  {
    reason: "seLinuxOptions",
    faults: (pod, minor) =>
      inContexts(pod, ({ seLinuxOptions: { user, role, type } = {} }) =>
        user || role
          ? "sets a user or a role"
          : type && strays("sets the type", [type], allowedAt(minor, SELINUX_TYPES)),
      ),
  },
  {
    reason: "seccompProfile",
    faults: (pod, minor) =>
      minor < SECCOMP_FIELD_SINCE
        ? strayAnnotations(pod, SECCOMP_ANNOTATION, /^((runtime|docker)\/default|localhost\/.*)$/)
        : unconfinedSeccomp(pod),
  },
  {
    reason: "forbidden sysctls",
    faults({ spec }, minor) {
      const names = spec.securityContext?.sysctls?.map(({ name }) => name) ?? [];
      return names.filter((name) => !allowedAt(minor, SAFE_SYSCTLS).includes(name));
    },
  },
  {
    reason: "hostProcess",
    faults: (pod) =>
      inContexts(pod, ({ windowsOptions }) => windowsOptions?.hostProcess && "is a host process"),
  },
];

export function unconfinedSeccomp(pod: PodTemplateSpec): string[] {
  return inContexts(pod, ({ seccompProfile }) => seccompProfile?.type === "Unconfined" && "is Unconfined");
}

function allowedAt(minor: number, table: Readonly<Record<string, number>>): string[] {
  return Object.entries(table).flatMap(([name, since]) => (since <= minor ? name : []));
}

function strayAnnotations({ metadata }: PodTemplateSpec, keys: RegExp, allowed: RegExp): string[] {
  return Object.entries(metadata?.annotations ?? {})
    .filter(([key, value]) => keys.test(key) && !allowed.test(value))
    .map(([key]) => `the annotation ${key}`);
}

function hostsCalledFor({ livenessProbe, readinessProbe, startupProbe, lifecycle }: Container): string[] {
  return [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop].flatMap(
    (action) => [action?.httpGet?.host ?? "", action?.tcpSocket?.host ?? ""],
  );
}
