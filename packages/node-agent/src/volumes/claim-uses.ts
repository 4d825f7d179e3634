// Which pod has which persistent volume. The records lie among each pod's own volumes, so they go when those do,
// and a restarted agent needs no word from the API server to take a pod over.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { HostPathVolumeSource } from "@reddwarf/core";
import { readRecord, writeRecord } from "../host/records";
import { namesIn } from "./files";
import type { Storage } from "./storage";

/** No volume has a dot in its name. */
const CLAIMS = ".claims";

export interface ClaimUse {
  readonly podUid: string;
  readonly podName: string;
  readonly claimUid: string;
  readonly path: string;
  /** Undefined for a `local` volume. */
  readonly hostPathType?: NonNullable<HostPathVolumeSource["type"]>;
  /** The pod's fsGroup has been applied. */
  readonly isRegrouped?: boolean;
}

export function readClaimUse(storage: Storage, podUid: string, volume: string): ClaimUse | undefined {
  return readRecord(join(storage.onDisk(podUid), CLAIMS, volume)) as ClaimUse | undefined;
}

export function writeClaimUse(storage: Storage, volume: string, use: ClaimUse): void {
  const file = join(storage.onDisk(use.podUid), CLAIMS, volume);
  mkdirSync(dirname(file), { recursive: true });
  writeRecord(file, use);
}

export function claimUses(storage: Storage): ClaimUse[] {
  return storage
    .podsOnDisk()
    .flatMap((uid) =>
      namesIn(join(storage.onDisk(uid), CLAIMS)).flatMap((name) => readClaimUse(storage, uid, name) ?? []),
    );
}
