import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ApiObject } from "@reddwarf/core";
import { ensureDataDir, readFileIfPresent, UserError, writeFileAtomically } from "@reddwarf/daemon";
import { traitsOf } from "../kinds/traits";
import { isClusterKey } from "../setup/cluster-keys";
import epochSource from "../store/redis/epoch.lua";
import { FORMAT_VERSION, type RedisBackend } from "../store/redis/redis-backend";
import { splitKey, StoredObject, storageKey } from "../store/stored-object";
import type { Backup } from "./file";
import { AUTHORITY, refuseForeignStore } from "./ownership";
import restoreSource from "./restore.lua";

/** Its uid is as old as the cluster. */
const BIRTHMARK = storageKey("namespaces", { name: "kube-system" });
const PAGE_CHARACTERS = 2 ** 20;

/** Whether the data directory already has this cluster's keys. Refuses one that has another's. */
export async function checkDataDir({ files }: Backup, dataDir: string): Promise<boolean> {
  const present = await readFileIfPresent(join(dataDir, AUTHORITY));
  if (present === undefined || present === files.get(AUTHORITY)) return present !== undefined;
  throw new UserError(
    `the backup is of another cluster than the one in ${dataDir}: give an empty --data-dir`,
  );
}

/** Every refusal comes before the first change. The store then changes in one step. */
export async function restoreBackup(
  backup: Backup,
  backend: RedisBackend,
  dataDir: string,
  replace: boolean,
) {
  const hasKeys = await checkDataDir(backup, dataDir);
  if (await backend.inspect()) {
    if (await backend.hasOtherClients())
      throw new UserError("an API server is using that store: stop them all first");
    await refuseForeignStore(backend, dataDir);
    const birthmark = await backend.direct((redis, { objects }) => redis.hget(objects, BIRTHMARK));
    if (!hasKeys && uidIn(birthmark ?? "") !== uidIn(backup.objects.get(BIRTHMARK)?.value ?? ""))
      throw new UserError("that store holds another cluster: give another --redis-prefix");
    if (!replace) throw new UserError("the store is not empty: give --replace to discard what it holds");
  }

  await restoreKeys(backup, dataDir);
  await backend.direct(
    async (redis, { meta, log, objects, claims, restoring, historyHeaders, historyBodies, historyMarks }) => {
      const [newObjects, newClaims] = [restoring("objects"), restoring("claims")];
      await redis.unlink(newObjects, newClaims);
      for (const page of inPages(storedValues(backup))) await redis.hset(newObjects, page);
      for (const page of inPages(claimsIn(backup))) await redis.hset(newClaims, page);
      const keys = [
        meta,
        log,
        objects,
        claims,
        newObjects,
        newClaims,
        historyHeaders,
        historyBodies,
        historyMarks,
      ];
      await redis.eval(
        epochSource + restoreSource,
        keys.length,
        ...keys,
        FORMAT_VERSION,
        backup.revision,
        backup.secretsKey ?? "",
      );
    },
  );
}

export async function restoreKeys({ files }: Backup, dataDir: string): Promise<void> {
  await ensureDataDir(join(dataDir, "pki"));
  for (const [path, content] of files) {
    // A password that is here is that of today's Redis, which may be a new one.
    const isKept = path === "redis.password" && existsSync(join(dataDir, path));
    if (isClusterKey(path) && !isKept) await writeFileAtomically(join(dataDir, path), content);
  }
}

function uidIn(value: string): string | undefined {
  return value ? (JSON.parse(value.slice(value.indexOf("{"))) as ApiObject).metadata.uid : undefined;
}

function* storedValues({ objects }: Backup): Iterable<[string, string]> {
  for (const [key, { revision, value }] of objects) yield [key, `${revision}:${value}`];
}

function* claimsIn({ objects }: Backup): Iterable<[string, string]> {
  for (const [key, { revision, value }] of objects) {
    const traits = traitsOf(splitKey(key)[0]);
    if (!traits.claims) continue;
    for (const claim of StoredObject.decode(key, revision, Buffer.from(value), traits).claims)
      yield [claim, key];
  }
}

function* inPages(fields: Iterable<[string, string]>): Iterable<Map<string, string>> {
  let [page, characters] = [new Map<string, string>(), 0];
  for (const [name, value] of fields) {
    page.set(name, value);
    characters += name.length + value.length;
    if (characters < PAGE_CHARACTERS) continue;
    yield page;
    [page, characters] = [new Map<string, string>(), 0];
  }
  if (page.size > 0) yield page;
}
