import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "@reddwarf/daemon";
import { readClusterKeys } from "../setup/cluster-keys";
import { SIGN_INS } from "../store/private-collections";
import type { RedisBackend } from "../store/redis/redis-backend";
import { SEALED_PREFIX, type Vault } from "../store/sealing/vault";
import type { Backup } from "./file";
import { AUTHORITY, refuseForeignStore } from "./ownership";

const ATTEMPTS_MAX = 5;

type Objects = Map<string, { revision: number; value: string }>;

/** The store as of one revision, taken without stopping its writers or changing anything in it. */
export async function takeBackup(
  backend: RedisBackend,
  vault: Vault,
  dataDir: string,
): Promise<Omit<Backup, "takenAt">> {
  if (!(await backend.inspect()))
    throw new UserError("that Redis holds no cluster under this --redis-prefix");
  await refuseForeignStore(backend, dataDir);
  for (let attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
    const snapshot = await snapshotOf(backend);
    if (!snapshot) continue;
    // A restore must not revive a session that was ended.
    for (const key of snapshot.objects.keys())
      if (key.startsWith(`${SIGN_INS}/`)) snapshot.objects.delete(key);
    // Proves that the keys in the backup open it, and fetches any that this host lacks.
    for (const [key, { value }] of snapshot.objects)
      if (key.startsWith(SEALED_PREFIX)) await vault.unseal(key, Buffer.from(value));
    const secretsKey = await vault.inForce();
    return { ...snapshot, secretsKey: secretsKey?.id, files: await keysIn(dataDir) };
  }
  throw new UserError("the log is trimmed faster than the store can be read: raise --watch-log-bytes");
}

/** Scans the objects, then replays over them what was committed meanwhile. Undefined if the log has lost that. */
async function snapshotOf(
  backend: RedisBackend,
): Promise<{ revision: number; objects: Objects } | undefined> {
  const objects: Objects = new Map();
  let revision = await backend.revision();
  for await (const page of backend.scan())
    for (const [key, stored] of page) objects.set(key, { ...stored, value: stored.value.toString() });

  const scanEnded = await backend.revision();
  while (revision < scanEnded) {
    const entries = await backend.readLog(revision, false);
    if (entries[0]?.revision !== revision + 1) return undefined;
    for (const entry of entries) {
      revision = entry.revision;
      if (entry.op === "put") objects.set(entry.key, { revision, value: entry.value.toString() });
      else if (entry.op === "delete") objects.delete(entry.key);
    }
  }
  return { revision, objects };
}

async function keysIn(dataDir: string): Promise<Map<string, string>> {
  if (!["admin.token", AUTHORITY].every((path) => existsSync(join(dataDir, path))))
    throw new UserError(`${dataDir} holds no cluster's keys: give a control-plane host's --data-dir`);
  return new Map(Object.entries(await readClusterKeys(dataDir)));
}
