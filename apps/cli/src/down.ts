import { existsSync } from "node:fs";
import { join } from "node:path";
import { stopPrivateRedis } from "@reddwarf/apiserver/private-redis";
import { Command, createLogger, dataDirFlag, ensureDataDir, UserError } from "@reddwarf/daemon";
import { isClusterRunning, lockCluster, stopLockHolder } from "./cluster-lock";
import { removeOwnNetwork } from "./own-network/namespace";

/** What `up`, an API server or an agent leaves in its data directory. */
const TRACES = ["redis", "pki", "agent"];

export function downCommand(): Command {
  return new Command("down")
    .description("Stop a cluster and its pods, and keep its data")
    .addOption(dataDirFlag())
    .action(({ dataDir }: { dataDir: string }) => down(dataDir));
}

async function down(dataDir: string): Promise<void> {
  if (existsSync(dataDir)) await ensureDataDir(dataDir);
  const wasRunning = existsSync(dataDir) && (await isClusterRunning(dataDir));
  if (!wasRunning && !TRACES.some((name) => existsSync(join(dataDir, name))))
    throw new UserError(`there is no cluster in ${dataDir}: give its --data-dir`);
  await stopLockHolder(dataDir);
  // So that a new `up` doesn't adopt pods while they are being stopped.
  await lockCluster(dataDir);
  const { stopAllPods } = await import("@reddwarf/node-agent");
  const pods = await stopAllPods(dataDir, createLogger("warn"));
  await stopPrivateRedis(dataDir);
  await removeOwnNetwork(dataDir);
  console.log(
    wasRunning
      ? `The cluster and its pods have stopped. Its data is kept in ${dataDir}.`
      : `No \`reddwarf up\` was running in ${dataDir}. Pods stopped: ${pods}. The data is kept.`,
  );
}
