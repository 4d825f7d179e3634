import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Mount } from "../runtime";

export interface OciMount {
  readonly destination: string;
  readonly type: string;
  readonly source: string;
  readonly options: readonly string[];
}

/** They show or steer the host. */
export const MASKED_PATHS = [
  ...["acpi", "asound", "interrupts", "kcore", "keys", "latency_stats", "sched_debug", "scsi"],
  ...["timer_list", "timer_stats"],
]
  .map((name) => `/proc/${name}`)
  .concat("/sys/firmware", "/sys/devices/virtual/powercap");
export const READ_ONLY_PATHS = ["bus", "fs", "irq", "sys", "sysrq-trigger"].map((name) => `/proc/${name}`);

/** Each container has its own. */
const OWN_DEVICES = ["/dev/pts", "/dev/shm", "/dev/mqueue", "/dev/console", "/dev/ptmx"];

export function bindMount({ source, target, readOnly }: Mount): OciMount {
  return {
    destination: target,
    type: "bind",
    source,
    options: ["rbind", "rprivate", readOnly ? "ro" : "rw"],
  };
}

export function systemMounts(sharedMemory: string, privileged: boolean): OciMount[] {
  const inert = ["nosuid", "noexec", "nodev"];
  const system = [...inert, privileged ? "rw" : "ro"];
  const mount = (destination: string, type: string, options: string[]) => ({
    destination,
    type,
    source: type,
    options,
  });
  return [
    mount("/proc", "proc", inert),
    mount("/dev", "tmpfs", ["nosuid", "strictatime", "mode=755", "size=65536k"]),
    mount("/dev/pts", "devpts", ["nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620", "gid=5"]),
    mount("/dev/mqueue", "mqueue", inert),
    bindMount({ source: sharedMemory, target: "/dev/shm", readOnly: false }),
    mount("/sys", "sysfs", system),
    mount("/sys/fs/cgroup", "cgroup", system),
  ];
}

/** The host's device files, for a privileged container. */
export function hostDevices(directory = "/dev"): object[] {
  return readdirSync(directory).flatMap((name) => {
    const path = join(directory, name);
    const file = OWN_DEVICES.includes(path) ? undefined : lstatSync(path, { throwIfNoEntry: false });
    if (file?.isDirectory()) return hostDevices(path);
    if (!file?.isBlockDevice() && !file?.isCharacterDevice()) return [];
    const { rdev, mode, uid, gid } = file;
    const [major, minor] = [(rdev >>> 8) & 0xfff, (rdev & 0xff) | ((rdev >>> 12) & 0xfff00)];
    return [{ path, type: file.isBlockDevice() ? "b" : "c", major, minor, fileMode: mode & 0o777, uid, gid }];
  });
}
