// Whether the API server would accept a Redis, found out without writing to it.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { createLogger, errorCode, UserError } from "@reddwarf/daemon";
import { connectRedis } from "./connection";
import { checkFitness, checkVersion } from "./fitness";
import { PROGRAMS } from "./private-redis";

/** Resolves with its version. */
export async function examineRedisAt(url: string, allowDataLoss: boolean): Promise<string> {
  const redis = await connectRedis(url, createLogger("error"));
  try {
    return await checkFitness(redis, allowDataLoss);
  } finally {
    redis.disconnect();
  }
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
