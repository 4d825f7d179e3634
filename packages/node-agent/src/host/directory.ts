import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { ensureDataDir, takeLock, UserError } from "@reddwarf/daemon";
import { checkFormat } from "./format";
import { isLifelineHeld } from "./lifeline";

export interface AgentDirectory {
  /** Free of symbolic links, so the same however the data directory was named. */
  readonly path: string;
  readonly release: () => void;
}

/** Takes `<dataDir>/agent` for this process alone: two agents would each remove the other's pods. */
export async function claimAgentDirectory(dataDir: string): Promise<AgentDirectory> {
  await ensureDataDir(join(dataDir, "agent"));
  const path = await realpath(join(dataDir, "agent"));
  await checkFormat(path);
  // An agent from before an upgrade may still run, and has that lifeline for its lock.
  const release = !isLifelineHeld(join(path, "lock")) && (await takeLock({ directory: path, name: "agent" }));
  if (!release) throw new UserError(`an agent is running on the data directory ${dataDir}`);
  return { path, release };
}
