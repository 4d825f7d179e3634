import { join } from "node:path";
import { type ConfigMap, ConfigMaps } from "@reddwarf/core";
import { readFileIfPresent, UserError } from "@reddwarf/daemon";
import { AUTHENTICATION_MAP } from "../aggregation/authentication";
import { certificatesIn } from "../join/protocol";
import type { RedisBackend } from "../store/redis/redis-backend";
import { storageKey } from "../store/stored-object";

export const AUTHORITY = "pki/ca.pem";

/** Each API server publishes its CA in its store, so a store that names only others is another cluster's. */
export async function refuseForeignStore(backend: RedisBackend, dataDir: string): Promise<void> {
  const key = storageKey(ConfigMaps.plural, AUTHENTICATION_MAP);
  const value = await backend.direct((redis, { objects }) => redis.hget(objects, key));
  const [own] = certificatesIn((await readFileIfPresent(join(dataDir, AUTHORITY))) ?? "");
  if (value === null || own === undefined) return;
  const published = (JSON.parse(value.slice(value.indexOf("{"))) as ConfigMap).data?.["client-ca-file"];
  if (published && !certificatesIn(published).includes(own))
    throw new UserError(
      `that store holds another cluster than the one in ${dataDir}: check --data-dir, --redis-url and --redis-prefix`,
    );
}
