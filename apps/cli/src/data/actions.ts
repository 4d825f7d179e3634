import { randomBytes } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import {
  checkDataDir,
  readBackup,
  refuseForeignStore,
  restoreBackup,
  restoreKeys,
  takeBackup,
  writeBackup,
} from "@reddwarf/apiserver/backup";
import { causeOf, KnownServers, readJoined, refuseNodesDirectory, UserError } from "@reddwarf/daemon";
import { isClusterRunning } from "../cluster-lock";
import { type DataFlags, withStore } from "./reach-store";

export type RestoreFlags = DataFlags & { readonly replace?: boolean; readonly keysOnly?: boolean };

export async function backUp(file: string, flags: DataFlags): Promise<void> {
  if (file === "-" ? process.stdout.isTTY : existsSync(file))
    throw new UserError(
      file === "-" ? "a backup is not for a terminal: name a file" : `${file} exists already`,
    );
  const backup = await withStore(flags, ({ backend, vault }) => takeBackup(backend, vault, flags.dataDir));
  if (file === "-") return writeBackup(backup, process.stdout);

  // Under its own name there is only ever a whole one.
  const partial = `${file}.${randomBytes(4).toString("hex")}.partial`;
  try {
    await writeBackup(backup, createWriteStream(partial, { flags: "wx", mode: 0o600, flush: true }));
    await rename(partial, file);
  } catch (error) {
    await rm(partial, { force: true });
    throw new UserError(`cannot write ${file}: ${causeOf(error)}`);
  }
  console.log(`Saved ${backup.objects.size} objects, as of revision ${backup.revision}, to ${file}.`);
  console.log("It holds the cluster's keys: whoever has it can act as the admin.");
}

export async function restore(file: string, flags: RestoreFlags): Promise<void> {
  const { dataDir, replace = false } = flags;
  const backup = await readBackup(file === "-" ? process.stdin : createReadStream(file)).catch(
    (error: unknown) => {
      throw new UserError(`cannot restore ${file}: ${causeOf(error)}`);
    },
  );
  await checkDataDir(backup, dataDir);
  refuseNodesDirectory(dataDir, await readJoined(dataDir));
  if (flags.keysOnly) {
    await restoreKeys(backup, dataDir);
    console.log(`Restored the cluster's keys to ${dataDir}, and no objects.`);
    return;
  }
  if (!flags.redisUrl && existsSync(dataDir)) await checkPrivateStore(dataDir);
  await withStore(flags, ({ backend }) => restoreBackup(backup, backend, dataDir, replace), {
    mayCreate: true,
  });
  const place = flags.redisUrl ? "" : `, to the private Redis in ${dataDir}`;
  console.log(
    `Restored ${backup.objects.size} objects, as of ${backup.takenAt}${place}. Start the cluster as before.`,
  );
}

async function checkPrivateStore(dataDir: string): Promise<void> {
  const isOneOfSeveral = (await readJoined(dataDir)) ?? (await KnownServers.open(dataDir)).urls.length > 1;
  // The restore would succeed, into a Redis that no API server reads.
  if (isOneOfSeveral && !existsSync(join(dataDir, "redis")))
    throw new UserError(
      `the cluster of ${dataDir} has its Redis elsewhere: give --redis-url. ` +
        "To go on with this host alone, remove known-servers and any joined.json there",
    );
  if (await isClusterRunning(dataDir))
    throw new UserError(
      `a cluster is running in ${dataDir}: stop it first, with Ctrl-C or SIGTERM, which leaves its pods running`,
    );
}

export async function rotateKey(flags: DataFlags): Promise<void> {
  const { keyId, resealed } = await withStore(flags, async ({ backend, vault }) => {
    if (!(await backend.inspect()))
      throw new UserError("that Redis holds no cluster under this --redis-prefix");
    await refuseForeignStore(backend, flags.dataDir);
    await backend.open({ revision: 0, batch: "" });
    // Only a host of this cluster may replace its key.
    await vault.current();
    return vault.rotate();
  });
  console.log(`The key ${keyId} is in force. Secrets encrypted with it: ${resealed}. Take a new backup.`);
}
