import { unwatchFile, watchFile } from "node:fs";
import { type ClientConfig, LiveConfig, loadKubeconfig } from "@reddwarf/client";
import type { DaemonContext } from "./daemon";
import { readKubeconfigFlag } from "./flags";
import { newestFirst, serversOf } from "./known-servers";

const LOOK_INTERVAL_MS = 1000;

/** A daemon's kubeconfig. Its clients take up the certificates and servers that are later written to the file. */
export async function followKubeconfig(
  path: string,
  { logger, signal }: Pick<DaemonContext, "logger" | "signal">,
): Promise<ClientConfig> {
  const live = new LiveConfig(await readKubeconfigFlag(path));
  const take = (config: ClientConfig) =>
    live.update({ ...config, otherServers: newestFirst(serversOf(config), serversOf(live.current)) });
  const reread = () =>
    void loadKubeconfig(path).then(take, (error: unknown) =>
      logger.warn({ error: String(error) }, "keeping the kubeconfig as it was"),
    );
  // By its path, since the file is replaced and not written to.
  watchFile(path, { interval: LOOK_INTERVAL_MS, persistent: false }, reread);
  signal.addEventListener("abort", () => unwatchFile(path, reread));
  return live.current;
}
