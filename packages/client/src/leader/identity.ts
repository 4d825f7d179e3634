// A candidate's name says which process it is, so that its successor on the same host need not wait for its lease.
import { createHash, randomUUID } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";

/** The same for just those processes that share our process ids. Only Linux can tell. */
function processRealm(): string | undefined {
  try {
    const realm = readFileSync("/proc/sys/kernel/random/boot_id", "utf8") + readlinkSync("/proc/self/ns/pid");
    return createHash("sha256").update(realm).digest("hex").slice(0, 16);
  } catch {
    return undefined;
  }
}

/** `HOST_REALM_PID_RANDOM`. */
export function newIdentity(): string {
  return [hostname(), processRealm() ?? "", process.pid, randomUUID().slice(0, 8)].join("_");
}

export function isKnownDead(identity: string): boolean {
  const [, realm, pid] = /_([0-9a-f]{16})_([1-9]\d*)_[0-9a-f]{8}$/.exec(identity) ?? [];
  if (realm === undefined || realm !== processRealm()) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
