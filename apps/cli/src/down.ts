import { existsSync } from "node:fs";
import { stopPrivateRedis } from "@reddwarf/apiserver/private-redis";
import { Command, createLogger, dataDirFlag, UserError } from "@reddwarf/daemon";
import { lockCluster, stopLockHolder } from "./cluster-lock";
import { removeOwnNetwork } from "./own-network/namespace";

export function downCommand(): Command {
  return new Command("down")
    .description("Stop a cluster and its pods, and keep its data")
    .addOption(dataDirFlag())
    .action(({ dataDir }: { dataDir: string }) => down(dataDir));
}

async function down(dataDir: string): Promise<void> {
  if (!existsSync(dataDir)) throw new UserError(`there is no cluster in ${dataDir}: give its --data-dir`);
  await stopLockHolder(dataDir);
  // So that a new `up` doesn't adopt pods while they are being stopped.
  await lockCluster(dataDir, () => undefined);
  await stopPrivateRedis(dataDir);
  const { stopAllPods } = await import("@reddwarf/node-agent");
  await stopAllPods(dataDir, createLogger("warn"));
  await removeOwnNetwork(dataDir);
  console.log(`The cluster and its pods have stopped. Its data is kept in ${dataDir}.`);
}
