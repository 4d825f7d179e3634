import type { Confinement } from "../runtime";

/** In the order of their bits. */
const ALL = `CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
  NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE
  SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE
  AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF
  CHECKPOINT_RESTORE`.split(/\s+/);

/** What images expect, since Docker and containerd give it. */
const USUAL = `CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETUID SETPCAP NET_BIND_SERVICE NET_RAW SYS_CHROOT
  MKNOD AUDIT_WRITE SETFCAP`.split(/\s+/);

export function capabilitiesIn(mask: bigint): string[] {
  return ALL.filter((_, bit) => (mask >> BigInt(bit)) & 1n);
}

/** `ALL` is applied first, then single additions, then single drops. */
export function grantedCapabilities(
  { privileged, capabilities }: Pick<Confinement, "privileged" | "capabilities">,
  available: readonly string[],
): string[] {
  if (privileged) return [...available];
  const canonical = (names: readonly string[]) =>
    names.map((name) => name.toUpperCase().replace(/^CAP_/, ""));
  const [add, drop] = [canonical(capabilities.add), canonical(capabilities.drop)];
  const unknown = [...add, ...drop].find((name) => name !== "ALL" && !ALL.includes(name));
  if (unknown) throw new Error(`there is no capability ${unknown}`);
  const lacking = add.find((name) => name !== "ALL" && !available.includes(name));
  if (lacking) throw new Error(`the agent itself lacks the capability ${lacking}`);
  const base = drop.includes("ALL") ? [] : add.includes("ALL") ? ALL : USUAL;
  return available.filter((name) => (base.includes(name) || add.includes(name)) && !drop.includes(name));
}
