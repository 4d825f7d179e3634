import { readFile } from "node:fs/promises";
import { createSecureContext, type SecureContext } from "node:tls";
import { causeOf, UserError } from "@reddwarf/daemon";
import { readRedisUrl } from "./url";

export interface RedisFlags {
  readonly redisUrl: string;
  readonly redisPasswordFile?: string;
  readonly redisCa?: string;
  readonly redisCert?: string;
  readonly redisKey?: string;
}

/** How to reach a Redis and be let in. */
export interface RedisAccess {
  readonly url: string;
  /** In place of one in the URL. */
  readonly password?: string;
  readonly tls?: SecureContext;
  /** What CLIENT LIST shows. */
  readonly clientName?: string;
}

export async function readRedisAccess(flags: RedisFlags): Promise<RedisAccess> {
  const { redisUrl: url } = flags;
  readRedisUrl(url);
  const [passwordText, ca, cert, key] = await Promise.all([
    readNamed("--redis-password-file", flags.redisPasswordFile),
    readNamed("--redis-ca", flags.redisCa),
    readNamed("--redis-cert", flags.redisCert),
    readNamed("--redis-key", flags.redisKey),
  ]);
  const password = passwordText?.replace(/^\uFEFF|\r?\n$/g, "");
  if (password === "") throw new UserError("--redis-password-file is empty");
  if (password && /^[^/]*\/\/[^/:]*:[^/]+@/.test(url))
    throw new UserError("give Redis' password in --redis-url or in --redis-password-file, not in both");
  if ((ca ?? cert ?? key) === undefined) return { url, password };

  if (!url.startsWith("rediss"))
    throw new UserError(
      "--redis-ca, --redis-cert and --redis-key need a --redis-url that begins with rediss",
    );
  if ((cert === undefined) !== (key === undefined))
    throw new UserError("--redis-cert and --redis-key go together");
  if (ca?.includes("-----BEGIN CERTIFICATE-----") === false)
    throw new UserError("--redis-ca holds no certificate");
  try {
    return { url, password, tls: createSecureContext({ ca, cert, key }) };
  } catch (error) {
    throw new UserError(`cannot use --redis-cert and --redis-key: ${causeOf(error)}`);
  }
}

async function readNamed(flag: string, path: string | undefined): Promise<string | undefined> {
  if (path === undefined) return undefined;
  return readFile(path, "utf8").catch((error: unknown) => {
    throw new UserError(`cannot read ${flag} ${path}: ${causeOf(error)}`);
  });
}
