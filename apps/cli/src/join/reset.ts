import { existsSync } from "node:fs";
import { readdir, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { KeyFiles, keysLock } from "@reddwarf/apiserver/backup";
import { stopPrivateRedis } from "@reddwarf/apiserver/private-redis";
import { checkDataDir, createLogger, readJoined, type Release, takeLock, UserError } from "@reddwarf/daemon";
import { claimAgentDirectory, removeAgent, removeTree, volumesIn } from "@reddwarf/node-agent";
import { confirm } from "../client-commands/confirm";
import { print } from "../client-commands/terminal";
import { isClusterRunning, lockCluster, stopLockHolder } from "../cluster-lock";
import { removeOwnNetwork } from "../own-network/namespace";

export interface ResetFlags {
  readonly dataDir: string;
  readonly yes?: boolean;
  readonly removeStore?: boolean;
}

/** By name, since the directory may hold files of the user's own. */
const CREDENTIALS = [
  "kubeconfig",
  "agent.kubeconfig",
  "controller.kubeconfig",
  "scheduler.kubeconfig",
  "admin.token",
  "redis.password",
  "ca.crt",
  "known-servers",
  "joined.json",
];
const SOCKETS = ["redis.sock", "up.sock"];
/** A kubeconfig or a CA alone could be anyone's. */
const TRACES = [
  "joined.json",
  "pki/ca.pem",
  "redis/appendonlydir",
  "agent/client-certificate.pem",
  "agent/serving-certificate.json",
  "agent/images",
  "agent/format",
];

export async function reset(flags: ResetFlags): Promise<void> {
  const { dataDir } = flags;
  const has = (name: string) => existsSync(join(dataDir, name));
  await checkDataDir(dataDir);
  const isUp = existsSync(dataDir) && (await isClusterRunning(dataDir));
  if (!isUp && !TRACES.some(has)) {
    print([`There is nothing of Reddwarf's to remove in ${dataDir}.`]);
    return;
  }
  // A daemon that runs by itself must be stopped first, or its service manager would start it again.
  if (!isUp) (await lockKeys(dataDir))();
  if (!isUp && has("agent")) (await claimAgentDirectory(dataDir)).release();

  const keepsStore = has("redis") && !flags.removeStore;
  const nodeName = (await readJoined(dataDir).catch(() => undefined))?.nodeName ?? "NAME";
  print(describe(dataDir, { isUp, keepsStore, has }));
  if (!flags.yes && !(await confirm()))
    throw new UserError("nothing was removed. To go on without asking, give --yes");

  await stopLockHolder(dataDir);
  await lockCluster(dataDir);
  process.once("exit", await lockKeys(dataDir));
  await removeAgent(dataDir, createLogger("warn"));
  await stopPrivateRedis(dataDir);
  await removeOwnNetwork(dataDir);
  if (!keepsStore) await removeTree(join(dataDir, "redis"));
  await removeKeys(dataDir, keepsStore);
  for (const name of [...CREDENTIALS, ...SOCKETS]) await removeTree(join(dataDir, name));
  print([`Done. If the cluster lives on, remove this host from it with "kubectl delete node ${nodeName}".`]);
}

async function lockKeys(dataDir: string): Promise<Release> {
  const release = await takeLock(keysLock(dataDir));
  if (!release)
    throw new UserError(`an API server is running on the data directory ${dataDir}: stop it first`);
  return release;
}

function describe(
  dataDir: string,
  { isUp, keepsStore, has }: { isUp: boolean; keepsStore: boolean; has: (name: string) => boolean },
): string[] {
  const volumes = volumesIn(dataDir);
  const removed = [
    isUp && "the running `reddwarf up`",
    has("agent") && "the node's pods, with their zones or containers, logs, mounts and emptyDir volumes",
    has("agent") && "its links, routes and firewall rules, its images and its certificate",
    has("pki") && "the cluster's keys. Unless another host or a backup has them, its credentials end",
    "the kubeconfigs",
    has("redis") && !keepsStore && "the private Redis' data, which is EVERY OBJECT of its cluster",
  ];
  const kept = [
    volumes && `the persistent volumes in ${volumes}`,
    "whatever pods have written to host paths",
    keepsStore &&
      `the private Redis' data in ${join(dataDir, "redis")}, and the keys of its Secrets (see --remove-store)`,
  ];
  const list = (items: (string | false | undefined)[]) =>
    items.flatMap((item) => (item ? `  - ${item}` : []));
  return [`This removes, for ${dataDir}:`, ...list(removed), "It keeps:", ...list(kept)];
}

async function removeKeys(dataDir: string, keepsStore: boolean): Promise<void> {
  const pki = join(dataDir, "pki");
  if (!existsSync(pki)) return;
  const keys = new KeyFiles(dataDir);
  // It comes from the CA's key, which is about to go.
  const first = keepsStore && (await keys.first());
  if (first) await keys.save(first);
  for (const name of await readdir(pki))
    if (!keepsStore || !name.startsWith("secrets-")) await removeTree(join(pki, name));
  await rmdir(pki).catch(() => undefined);
}
