// Whether the API server would accept a Redis, found out without writing to it.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { createLogger, errorCode, UserError } from "@reddwarf/daemon";
import { readRedisAccess, type RedisFlags } from "./access";
import { checkVersion } from "./fitness";
import { Primary } from "./primary";
import { PROGRAMS } from "./private-redis";

/** Resolves with its version. */
export async function examineRedisAt(
  redisUrl: string,
  allowDataLoss: boolean,
  flags: Omit<RedisFlags, "redisUrl"> = {},
): Promise<string> {
  const access = await readRedisAccess({ ...flags, redisUrl });
  const primary = new Primary({ ...access, allowDataLoss }, createLogger("error"));
  const session = await primary.connect().finally(() => primary.close());
  session.end("examined");
  return session.version;
}

/** Resolves with the name and version of the program that `up` would start. */
export async function examineRedisProgram(): Promise<string> {
  for (const program of PROGRAMS) {
    try {
      const { stdout } = await promisify(execFile)(program, ["--version"], { timeout: 10_000 });
      return `${program} ${checkVersion(/\bv=(\S+)/.exec(stdout)?.[1])}`;
    } catch (error) {
      if (errorCode(error) !== "ENOENT") throw error;
    }
  }
  throw new UserError(`there is no ${PROGRAMS.join(" or ")} on the PATH`);
}
