import { randomBytes } from "node:crypto";
import { UserError } from "@reddwarf/daemon";
import epochSource from "../redis/epoch.lua";
import type { RedisBackend } from "../redis/redis-backend";
import type { KeyFiles } from "./key-files";
import resealedSource from "./resealed.lua";
import { KEY_BYTES, SealingKey } from "./sealing-key";
import swapSource from "./swap.lua";

export const SEALED_PREFIX = "secrets/";
/** For so long, a server that was off during a rotation gets the new key by itself. */
const HANDOVER_SECONDS = 7 * 86_400;

/** The keys of the sealed values. Redis says which is in force, and the hosts hold them. */
export class Vault {
  private readonly known = new Map<string, SealingKey>();

  constructor(
    private readonly backend: RedisBackend,
    private readonly files: KeyFiles,
  ) {}

  /** Refuses a store whose key this host lacks, and completes a migration or a rotation that was begun. */
  async open(): Promise<void> {
    const [id, resealing] = await this.backend.direct((redis, { meta }) =>
      redis.hmget(meta, "secretsKey", "resealing"),
    );
    if (id) await this.keyNamed(id);
    if (resealing) await this.reseal();
  }

  /** Asked afresh each time, since any host may have rotated it. */
  async current(): Promise<SealingKey> {
    const key = await this.inForce();
    if (key) return key;
    const first = await this.firstKey();
    await this.backend.direct((redis, { meta }) => redis.hsetnx(meta, "secretsKey", first.id));
    return this.current();
  }

  /** Undefined until the first Secret is written. */
  async inForce(): Promise<SealingKey | undefined> {
    const id = await this.backend.direct((redis, { meta }) => redis.hget(meta, "secretsKey"));
    return id === null ? undefined : this.keyNamed(id);
  }

  async unseal(name: string, value: Buffer): Promise<Buffer> {
    const id = SealingKey.idIn(value);
    const clear = id === undefined ? value : (await this.keyNamed(id)).unseal(name, value);
    if (!clear)
      throw new UserError(`${name} is damaged in Redis: it fails its check against the key ${id ?? ""}`);
    return clear;
  }

  /** Puts a new key in force, and seals every Secret with it. */
  async rotate(): Promise<{ keyId: string; resealed: number }> {
    const key = new SealingKey(randomBytes(KEY_BYTES));
    // Not under the key that is being replaced, which may be the one that leaked.
    const wrapped = (await this.firstKey()).seal(key.id, key.bytes);
    await this.files.save(key);
    await this.backend.direct(async (redis, { meta, handover }) => {
      await redis.set(handover(key.id), wrapped, "EX", HANDOVER_SECONDS);
      await redis.hset(meta, { secretsKey: key.id, resealing: 1 });
    });
    return { keyId: key.id, resealed: await this.reseal() };
  }

  private async reseal(): Promise<number> {
    let total = 0;
    let id = (await this.inForce())?.id;
    // Until a pass finds none: a write may have been on its way with the old key.
    for (let found = 1; found > 0; total += found) {
      found = 0;
      for await (const page of this.backend.scan(`${SEALED_PREFIX}*`)) {
        if (page.length === 0) continue;
        const key = await this.current();
        id = key.id;
        const outdated = page.filter(([, { value }]) => SealingKey.idIn(value) !== key.id);
        await Promise.all(
          outdated.map(([name, { revision, value }]) => this.swap(name, revision, value, key)),
        );
        found += outdated.length;
      }
    }
    await this.backend.direct(async (redis, { meta, log }) => {
      await redis.eval(epochSource + resealedSource, 2, meta, log, id ?? "");
      // Redis' files hold the old values until they are rewritten. A Redis that refuses does that in its own time.
      await redis.bgrewriteaof().catch(() => undefined);
    });
    return total;
  }

  private async swap(name: string, revision: number, value: Buffer, key: SealingKey): Promise<void> {
    const sealed = key.seal(name, await this.unseal(name, value));
    const before = Buffer.concat([Buffer.from(`${revision}:`), value]);
    await this.backend.direct((redis, { objects }) =>
      redis.eval(swapSource, 1, objects, name, before, `${revision}:${sealed}`),
    );
  }

  private async firstKey(): Promise<SealingKey> {
    const key = await this.files.first();
    if (!key)
      throw new UserError(
        `Secrets are encrypted with the cluster's keys, and ${this.files.directory} has none`,
      );
    return key;
  }

  private async keyNamed(id: string): Promise<SealingKey> {
    const key = this.known.get(id) ?? (await this.files.find(id)) ?? (await this.takeOver(id));
    if (key) {
      this.known.set(id, key);
      return key;
    }
    throw new UserError(
      `this store's Secrets are encrypted with the key ${id}, which is not in ${this.files.directory}: ` +
        "copy that folder from another control-plane host, or restore a backup",
    );
  }

  private async takeOver(id: string): Promise<SealingKey | undefined> {
    const wrapped = await this.backend.direct((redis, { handover }) => redis.getBuffer(handover(id)));
    const bytes = wrapped && (await this.files.first())?.unseal(id, wrapped);
    if (!bytes) return undefined;
    const key = new SealingKey(bytes);
    await this.files.save(key);
    return key;
  }
}
