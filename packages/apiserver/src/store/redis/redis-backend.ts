import { createHash, randomBytes } from "node:crypto";
import { type Logger, UserError } from "@reddwarf/daemon";
import type { Redis } from "ioredis";
import type { Backend, Batch, LogEntry, Position, Versioned, WriteResult } from "../backend";
import commitSource from "./commit.lua";
import { COMMAND_TIMEOUT_MS, connectRedis, throwPlainly } from "./connection";
import { checkFitness } from "./fitness";
import openSource from "./open.lua";

export const FORMAT_VERSION = "1";

export interface RedisOptions {
  readonly url: string;
  readonly prefix: string;
  readonly allowDataLoss: boolean;
  /** The log holds between half of this and all of it. */
  readonly logBytesMax: number;
}

const COMMIT_DIGEST = createHash("sha1").update(commitSource).digest("hex");
const PAGE_LENGTH = 1000;
const LOG_WAIT_MS = COMMAND_TIMEOUT_MS / 2;
const COLON = 0x3a;

export class RedisBackend implements Backend {
  private readonly writer = randomBytes(6).toString("base64url");
  private readonly keys: Record<"meta" | "objects" | "log" | "claims" | "receipt", string>;

  private constructor(
    private readonly commands: Redis,
    /** Spends its time blocked on the log. */
    private readonly tail: Redis,
    private readonly options: RedisOptions,
  ) {
    const key = (name: string) => `{${options.prefix}}:${name}`;
    this.keys = {
      meta: key("meta"),
      objects: key("objects"),
      log: key("log"),
      claims: key("claims"),
      receipt: key(`receipt:${this.writer}`),
    };
  }

  static async connect(options: RedisOptions, logger: Logger): Promise<RedisBackend> {
    const commands = await connectRedis(options.url, logger);
    try {
      await checkFitness(commands, options.allowDataLoss);
      return new RedisBackend(commands, await connectRedis(options.url, logger), options);
    } catch (error) {
      commands.disconnect();
      throw error;
    }
  }

  get isConnected(): boolean {
    return this.commands.status === "ready" && this.tail.status === "ready";
  }

  async open(seen: Position): Promise<void> {
    const { meta, log } = this.keys;
    const format = await this.commands.eval(
      openSource,
      2,
      meta,
      log,
      FORMAT_VERSION,
      seen.revision,
      seen.batch,
    );
    if (format === FORMAT_VERSION) return;
    throw new UserError(
      `the store has format ${String(format)}, but this Reddwarf knows only ${FORMAT_VERSION}: upgrade it`,
    );
  }

  async revision(): Promise<number> {
    return Number(await this.commands.hget(this.keys.meta, "revision"));
  }

  async commit({ sequence, seenRevision, writes }: Batch): Promise<WriteResult[]> {
    const { meta, objects, log, claims, receipt } = this.keys;
    const args = [meta, objects, log, claims, receipt];
    args.push(
      ...[`${this.writer}.${sequence}`, sequence, seenRevision, Date.now(), this.options.logBytesMax / 2].map(
        String,
      ),
    );
    for (const { op, key, expected, value, author, unchanged, take, free } of writes) {
      args.push(op, key, String(expected ?? ""), value, author, JSON.stringify({ unchanged, take, free }));
    }
    const reply = await this.commands
      .evalsha(COMMIT_DIGEST, 5, ...args)
      .catch((error: unknown) => {
        if (!String(error).includes("NOSCRIPT")) throw error;
        return this.commands.eval(commitSource, 5, ...args);
      })
      .catch(throwPlainly);
    return (reply as string).split("\n").map(readResult);
  }

  async *scan(): AsyncIterable<[string, Versioned][]> {
    let cursor = "0";
    do {
      const [next, flat] = await this.commands.hscanBuffer(this.keys.objects, cursor, "COUNT", PAGE_LENGTH);
      const page: [string, Versioned][] = [];
      for (let at = 0; at < flat.length; at += 2)
        page.push([String(flat[at]), readVersioned(flat[at + 1] as Buffer)]);
      yield page;
      cursor = String(next);
    } while (cursor !== "0");
  }

  async readLog(after: number, wait: boolean): Promise<LogEntry[]> {
    const blocking = wait ? ["BLOCK", LOG_WAIT_MS] : [];
    const reply = await this.tail
      .callBuffer("XREAD", "COUNT", PAGE_LENGTH, ...blocking, "STREAMS", this.keys.log, after)
      .catch(throwPlainly);
    return (reply as [[stream: Buffer, entries: RawEntry[]]] | null)?.[0][1].map(readEntry) ?? [];
  }

  close(): void {
    this.commands.disconnect();
    this.tail.disconnect();
  }
}

function readResult(line: string): WriteResult {
  if (line === "stale") return { kind: "stale" };
  if (line.startsWith("claimed ")) return { kind: "claimed", claim: line.slice("claimed ".length) };
  return { kind: "committed", revision: Number(line) };
}

/** `REVISION:VALUE` */
function readVersioned(stored: Buffer): Versioned {
  const colon = stored.indexOf(COLON);
  return { revision: Number(stored.toString("latin1", 0, colon)), value: stored.subarray(colon + 1) };
}

/** Field names alternate with their values, in the order that the scripts write them. */
type RawEntry = [
  id: Buffer,
  fields: [Buffer, Buffer, Buffer, Buffer, Buffer, Buffer, Buffer, Buffer, Buffer, Buffer],
];

function readEntry([id, [, opName, , batchId, , key, , value, , previous]]: RawEntry): LogEntry {
  const revision = parseInt(id.toString("latin1"));
  const op = opName.toString("latin1") as LogEntry["op"];
  const batch = batchId.toString("latin1");
  if (op === "begin") return { op, revision, batch };
  return {
    op,
    revision,
    batch,
    key: key.toString(),
    value,
    previous: previous.length > 0 ? readVersioned(previous) : undefined,
  };
}
