import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

/**
 * The files of a data directory that all API servers of a cluster must have in common. A host that joins the control
 * plane receives those that exist, as text.
 */
const CLUSTER_KEYS: readonly RegExp[] = [
  /^admin\.token$/,
  // The user makes this one, if Redis has a password.
  /^redis\.password$/,
  /^pki\/ca\.pem$/,
  /^pki\/front-proxy-ca\.pem$/,
  /^pki\/service-account\.key$/,
  /^pki\/secrets-[0-9a-f]+\.key$/,
];

export function isClusterKey(path: string): boolean {
  return CLUSTER_KEYS.some((pattern) => pattern.test(path));
}

/** By their paths in the data directory. */
export async function readClusterKeys(dataDir: string): Promise<Record<string, string>> {
  const [top, pki] = await Promise.all([readdir(dataDir), readdir(join(dataDir, "pki"))]);
  const keys: Record<string, string> = {};
  for (const path of [...top, ...pki.map((name) => `pki/${name}`)].filter(isClusterKey))
    keys[path] = await readFile(join(dataDir, path), "utf8");
  return keys;
}
