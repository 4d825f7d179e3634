import { readFileSync } from "node:fs";
import type { Confinement } from "../runtime";

const EPERM = 1;
const ENOSYS = 38;
const NEW_NAMESPACE_FLAGS = [0x20000, 0x2000000, 0x4000000, 0x8000000, 0x10000000, 0x20000000, 0x40000000];

/** Refused to everyone: they are not namespaced, are obsolete, or are a wide way into the kernel. */
const NEVER = `add_key keyctl request_key kexec_load kexec_file_load swapon swapoff uselib userfaultfd ustat sysfs
  _sysctl nfsservctl create_module get_kernel_syms query_module vm86 vm86old pivot_root move_pages migrate_pages
  io_uring_setup io_uring_enter io_uring_register`;

/** Refused unless the container has the capability. */
const UNLESS = {
  SYS_ADMIN: `mount umount umount2 mount_setattr move_mount open_tree fsopen fsconfig fsmount fspick unshare setns
    sethostname setdomainname quotactl quotactl_fd fanotify_init lookup_dcookie bpf perf_event_open`,
  SYS_MODULE: "init_module finit_module delete_module",
  SYS_BOOT: "reboot",
  SYS_TIME: "settimeofday stime clock_settime clock_settime64",
  SYS_RAWIO: "iopl ioperm",
  SYS_PACCT: "acct",
  SYS_PTRACE: "kcmp pidfd_getfd process_madvise",
  SYS_TTY_CONFIG: "vhangup",
  SYSLOG: "syslog",
  DAC_READ_SEARCH: "open_by_handle_at",
};

/** A call through an ABI that is not listed kills the caller. */
const ARCHITECTURES: Partial<Record<string, string[]>> = {
  x64: ["SCMP_ARCH_X86_64", "SCMP_ARCH_X86", "SCMP_ARCH_X32"],
  arm64: ["SCMP_ARCH_AARCH64", "SCMP_ARCH_ARM"],
};

/** The `linux.seccomp` of a container's configuration. */
export function seccompProfile(
  { seccomp, privileged }: Confinement,
  capabilities: readonly string[],
): unknown {
  if (privileged || seccomp === "unconfined") return undefined;
  return seccomp === "default"
    ? defaultProfile(capabilities)
    : JSON.parse(readFileSync(seccomp.file, "utf8"));
}

function defaultProfile(capabilities: readonly string[]): object {
  const refuse = (names: string, errnoRet = EPERM) => ({
    names: names.split(/\s+/),
    action: "SCMP_ACT_ERRNO",
    errnoRet,
  });
  const withheld = Object.entries(UNLESS).filter(([capability]) => !capabilities.includes(capability));
  const index = process.arch === "s390x" ? 1 : 0;
  const newNamespaces = [
    ...NEW_NAMESPACE_FLAGS.map((flag) => ({
      ...refuse("clone"),
      args: [{ index, value: flag, valueTwo: flag, op: "SCMP_CMP_MASKED_EQ" }],
    })),
    // Its flags are out of seccomp's sight. On ENOSYS the C library falls back to clone.
    refuse("clone3", ENOSYS),
  ];
  return {
    defaultAction: "SCMP_ACT_ALLOW",
    architectures: ARCHITECTURES[process.arch],
    syscalls: [
      refuse(NEVER),
      ...withheld.map(([, names]) => refuse(names)),
      ...(capabilities.includes("SYS_ADMIN") ? [] : newNamespaces),
    ],
  };
}
