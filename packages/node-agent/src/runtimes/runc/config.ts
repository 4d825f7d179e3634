import type { ContainerSpec, SandboxSpec } from "../runtime";
import { grantedCapabilities } from "./capabilities";
import { cpuShares } from "./cgroups";
import type { RuncHost } from "./host";
import { bindMount, hostDevices, MASKED_PATHS, type OciMount, READ_ONLY_PATHS, systemMounts } from "./mounts";
import { seccompProfile } from "./seccomp";

const CPU_PERIOD_MICROS = 100_000;
const CPU_QUOTA_MICROS_MIN = 1000;

export interface Placement {
  readonly id: string;
  readonly sandbox: SandboxSpec;
  readonly rootfs: string;
  /** Beside the container's own, and under them. */
  readonly mounts: readonly OciMount[];
  readonly sharedMemory: string;
  /** A namespace without a path is new, and one that is not listed is the host's. */
  readonly namespaces: readonly { readonly type: string; readonly path?: string }[];
}

/** A container's config.json, after the OCI runtime specification. */
export function ociConfig(spec: ContainerSpec, placement: Placement, host: RuncHost): object {
  const { confinement, user } = spec;
  const { privileged } = confinement;
  const granted = grantedCapabilities(confinement, host.capabilities);
  const capabilities = granted.map((name) => `CAP_${name}`);
  const depth = ({ target }: { target: string }) => target.split("/").filter(Boolean).length;
  return {
    ociVersion: "1.0.2",
    hostname: placement.sandbox.hostname,
    root: { path: placement.rootfs, readonly: confinement.readOnlyRoot },
    mounts: [
      ...systemMounts(placement.sharedMemory, privileged),
      ...placement.mounts,
      ...spec.mounts.toSorted((a, b) => depth(a) - depth(b)).map(bindMount),
    ],
    process: {
      terminal: spec.tty,
      args: spec.command,
      env: Object.entries(spec.env).map(([name, value]) => `${name}=${value}`),
      cwd: spec.workingDirectory,
      user: { uid: user.uid, gid: user.gid, additionalGids: user.groups, umask: 0o022 },
      capabilities: { bounding: capabilities, effective: capabilities, permitted: capabilities },
      noNewPrivileges: confinement.noNewPrivileges,
      oomScoreAdj: Math.max(spec.resources.oomScoreAdjustment, host.oomScoreAdjustmentMin),
    },
    linux: {
      namespaces: placement.namespaces,
      cgroupsPath: host.cgroups.pathOf(placement.sandbox.uid, placement.id),
      resources: { ...limits(spec, host), devices: [{ allow: privileged, access: "rwm" }] },
      sysctl: placement.sandbox.sysctls,
      seccomp: seccompProfile(confinement, granted),
      ...(privileged
        ? { devices: hostDevices() }
        : { maskedPaths: MASKED_PATHS, readonlyPaths: READ_ONLY_PATHS }),
    },
  };
}

function limits({ resources }: ContainerSpec, { cgroups }: RuncHost): object {
  const { cpuRequestMillis, cpuLimitMillis, memoryLimitBytes: limit } = resources;
  const quota = cpuLimitMillis && Math.max((cpuLimitMillis * CPU_PERIOD_MICROS) / 1000, CPU_QUOTA_MICROS_MIN);
  return {
    cpu: { shares: cpuShares(cpuRequestMillis), quota, period: CPU_PERIOD_MICROS },
    // `swap` is memory and swap together, so this allows none.
    memory: limit && { limit, swap: cgroups.limitsSwap ? limit : undefined },
    unified: cgroups.isV2 ? { "memory.oom.group": "1" } : undefined,
  };
}
