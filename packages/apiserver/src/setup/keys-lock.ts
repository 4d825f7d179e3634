import { ensureDataDir, type Lock, type Release, shareLock, UserError } from "@reddwarf/daemon";

/** API servers share it while they run. Whoever is to remove their keys takes it. */
export const keysLock = (dataDir: string): Lock => ({ directory: dataDir, name: "keys" });

export async function shareKeys(dataDir: string): Promise<Release> {
  await ensureDataDir(dataDir);
  const release = await shareLock(keysLock(dataDir));
  if (!release) throw new UserError(`\`reddwarf reset\` is removing the keys in ${dataDir}`);
  return release;
}
