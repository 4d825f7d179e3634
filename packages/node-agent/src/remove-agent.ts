import { existsSync } from "node:fs";
import { rmdir } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "@reddwarf/daemon";
import { claimAgentDirectory } from "./host/directory";
import { FORMAT_FILE } from "./host/format";
import { removePods } from "./stop-all-pods";
import { namesIn, removeTree } from "./volumes/files";

const VOLUMES = "persistent-volumes";

/** Where the persistent volumes of a data directory are, or for datasets their records. Undefined if it has none. */
export function volumesIn(dataDir: string): string | undefined {
  const path = join(dataDir, "agent", VOLUMES);
  return namesIn(path).length > 0 ? path : undefined;
}

/** Removes all that a stopped agent has made on this host, but for persistent volumes. */
export async function removeAgent(dataDir: string, logger: Logger): Promise<void> {
  if (!existsSync(join(dataDir, "agent"))) return;
  const { path: directory, release } = await claimAgentDirectory(dataDir);
  try {
    await removePods(directory, logger, (runtime) => runtime.removeImages?.());
    const kept = volumesIn(dataDir) ? [VOLUMES, FORMAT_FILE] : [];
    for (const name of namesIn(directory)) if (!kept.includes(name)) await removeTree(join(directory, name));
    // It stays if it has volumes, or is a link or a mount of the user's.
    await rmdir(join(dataDir, "agent")).catch(() => undefined);
  } finally {
    release();
  }
}
