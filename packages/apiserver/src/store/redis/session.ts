import type { Logger } from "@reddwarf/daemon";
import type { Redis } from "ioredis";
import type { RedisAccess } from "./access";
import { connectRedis } from "./connection";
import { checkFitness } from "./fitness";

/** Replies after which this is no longer the server, or the history, that the session began with. */
const OUTDATED = /^(READONLY|REWOUND|UNBLOCKED|LOADING|MASTERDOWN)|replica instances/;

/**
 * Two connections to one primary, which end together. So all that a server reads and writes between two checks of
 * the store's history goes to the same Redis.
 */
export class Session {
  /** Why it has ended, once it has. */
  private ending: string | undefined;

  private constructor(
    readonly url: string,
    readonly version: string,
    readonly commands: Redis,
    /** Spends its time blocked on the log. */
    readonly tail: Redis,
  ) {
    for (const connection of [commands, tail]) connection.once("close", () => this.end(LOST));
  }

  static async open(access: RedisAccess, allowDataLoss: boolean, logger: Logger): Promise<Session> {
    const commands = await connectRedis(access, logger);
    let tail: Redis | undefined;
    try {
      const version = await checkFitness(commands, allowDataLoss);
      tail = await connectRedis(access, logger);
      // One address may have led to two servers, if it moved in between.
      const [first, second] = await Promise.all([commands, tail].map((each) => each.info("server")));
      if (runIdIn(first) !== runIdIn(second)) throw new Error("Redis was replaced while connecting");
      return new Session(access.url, version, commands, tail);
    } catch (error) {
      commands.disconnect();
      tail?.disconnect();
      throw error;
    }
  }

  get isOpen(): boolean {
    return this.ending === undefined;
  }

  end(why: string): void {
    if (!this.isOpen) return;
    this.ending = why;
    this.commands.disconnect();
    this.tail.disconnect();
  }

  /** For a command's `catch`. Silence ends the session, so that the requests after it fail at once. */
  readonly fail = (error: Error): never => {
    if (error.name === "ReplyError" && !OUTDATED.test(error.message)) throw error;
    this.end(error.message.includes("Connection is closed") ? LOST : error.message);
    throw new Error(this.ending);
  };
}

const LOST = "the connection to Redis was lost";

const runIdIn = (info = "") => /^run_id:(\w+)/m.exec(info)?.[1];
