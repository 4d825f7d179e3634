import { createHash, randomBytes } from "node:crypto";
import { type Logger, UserError } from "@reddwarf/daemon";
import type { Redis } from "ioredis";
import type { Backend, Batch, LogEntry, Position, Versioned, WriteResult } from "../backend";
import type { RedisAccess } from "./access";
import commitSource from "./commit.lua";
import { COMMAND_TIMEOUT_MS } from "./connection";
import epochSource from "./epoch.lua";
import historySource from "./history.lua";
import { type Keys, keysOf } from "./keys";
import openSource from "./open.lua";
import { Primary } from "./primary";
import { type RawEntry, readEntry, readResult, readVersioned } from "./replies";
import { replicasIn, type Replication } from "./replication";
import type { Session } from "./session";
import { readRedisUrl } from "./url";

export const FORMAT_VERSION = "2";
const KNOWN_FORMATS = ["1", FORMAT_VERSION];

export interface RedisOptions extends RedisAccess {
  readonly prefix: string;
  readonly allowDataLoss: boolean;
  /** How many replicas must have a commit before anyone learns of it. */
  readonly minReplicas?: number;
  /** Without it, none is kept. */
  readonly history?: { readonly bytesMax: number; readonly retentionMs: number };
  /** The log holds between half of this and all of it. */
  readonly logBytesMax: number;
}

const COMMIT = historySource + commitSource;
const COMMIT_DIGEST = createHash("sha1").update(COMMIT).digest("hex");
const PAGE_LENGTH = 1000;
const LOG_WAIT_MS = COMMAND_TIMEOUT_MS / 2;
const REPLICAS_WAIT_MS = 2000;
const CONNECTIONS_OF_ONE = 2;

export class RedisBackend implements Backend {
  private readonly writer = randomBytes(6).toString("base64url");
  private readonly keys: Keys;
  /** The last one whose history `open` has checked. */
  private checkedSession: Session | undefined;

  private constructor(
    private readonly primary: Primary,
    private session: Session,
    private readonly options: RedisOptions,
  ) {
    this.keys = keysOf(options.prefix);
  }

  static async connect(options: RedisOptions, logger: Logger): Promise<RedisBackend> {
    const primary = new Primary({ ...options, clientName: clientNameOf(options.prefix) }, logger);
    try {
      const backend = new RedisBackend(primary, await primary.connect(), options);
      await backend.awaitReplicas(backend.session.commands);
      return backend;
    } catch (error) {
      primary.close();
      throw error instanceof TooFewReplicas ? new UserError(error.message) : error;
    }
  }

  get isConnected(): boolean {
    return this.session.isOpen && this.session === this.checkedSession;
  }

  async open(seen: Position): Promise<void> {
    // What would stop a start is only an outage now: the next primary may be fit.
    if (!this.session.isOpen)
      this.session = await this.primary.connect().catch((cause: unknown) => {
        throw new Error((cause as Error).message, { cause });
      });
    const { session } = this;
    const { meta, log } = this.keys;
    // First, so that a deposed primary, which has no replicas, is never given a new epoch.
    await this.awaitReplicas(session.commands);
    const isWiped = seen.revision > 0 && !(await session.commands.exists(meta).catch(session.fail));
    // To begin afresh would tell every agent to stop its pods.
    if (isWiped && !this.options.allowDataLoss)
      throw new Error("Redis has been emptied: restore a backup, or restart the API server to begin afresh");
    const lineage = await this.lineage().catch(session.fail);
    const args = [FORMAT_VERSION, seen.revision, seen.batch, lineage];
    const format = await session.commands
      .eval(epochSource + openSource, 2, meta, log, ...args)
      .catch(session.fail);
    if (format !== FORMAT_VERSION) throw unknownFormat(format);
    this.checkedSession = session;
  }

  /** In place of `open`, for one who must not change the store. Resolves with whether there is one. */
  async inspect(): Promise<boolean> {
    const { session } = this;
    const format = await session.commands.hget(this.keys.meta, "format").catch(session.fail);
    if (format !== null && !KNOWN_FORMATS.includes(format)) throw unknownFormat(format);
    this.checkedSession = session;
    return format !== null;
  }

  /** For what is no commit: the keys for Secrets, and restores. */
  async direct<T>(use: (redis: Redis, keys: Keys) => Promise<T>): Promise<T> {
    const { commands, fail } = this.checked();
    const result = await use(commands, this.keys).catch(fail);
    await this.awaitReplicas(commands);
    return result;
  }

  /** Whether an API server is connected to this store. */
  async hasOtherClients(): Promise<boolean> {
    const clients = String(await this.direct((redis) => redis.client("LIST"))).split("\n");
    const named = clients.filter((client) => client.includes(` name=${clientNameOf(this.options.prefix)} `));
    return named.length > CONNECTIONS_OF_ONE;
  }

  async replication(): Promise<Replication> {
    const { commands, fail, url, version } = this.checked();
    const replicas = replicasIn(await commands.info("replication").catch(fail));
    return {
      primary: readRedisUrl(url).place,
      version,
      minReplicas: this.options.minReplicas ?? 0,
      replicas,
      sentinels: this.primary.sentinelsSeen,
    };
  }

  async revision(): Promise<number> {
    const { commands, fail } = this.checked();
    // That its replicas still follow it also shows that this is the primary.
    const [revision] = await Promise.all([
      commands.hget(this.keys.meta, "revision").catch(fail),
      this.awaitReplicas(commands),
    ]);
    return Number(revision);
  }

  async commit({ sequence, seenRevision, writes }: Batch): Promise<WriteResult[]> {
    const { meta, objects, log, claims, receipt, historyHeaders, historyBodies, historyMarks } = this.keys;
    const keys = [
      meta,
      objects,
      log,
      claims,
      receipt(this.writer),
      historyHeaders,
      historyBodies,
      historyMarks,
    ];
    const { logBytesMax, history: { bytesMax = 0, retentionMs = 0 } = {} } = this.options;
    const batch = `${this.writer}.${sequence}`;
    const head = [batch, sequence, seenRevision, Date.now(), logBytesMax / 2, bytesMax, retentionMs];
    const args = [...keys, ...head.map(String)];
    for (const { op, key, expected, value, author, unchanged, take, free, isRemembered } of writes) {
      const conditions = JSON.stringify({ unchanged, take, free, isRemembered });
      args.push(op, key, String(expected ?? ""), value, author, conditions);
    }
    const { commands, fail } = this.checked();
    const reply = await commands
      .evalsha(COMMIT_DIGEST, keys.length, ...args)
      .catch((error: unknown) => {
        if (!String(error).includes("NOSCRIPT")) throw error;
        return commands.eval(COMMIT, keys.length, ...args);
      })
      .catch(fail);
    await this.awaitReplicas(commands);
    return (reply as string).split("\n").map((line) => readResult(line, batch));
  }

  async *scan(pattern = "*"): AsyncIterable<[string, Versioned][]> {
    const { commands, fail } = this.checked();
    let cursor = "0";
    do {
      const [next, flat] = await commands
        .hscanBuffer(this.keys.objects, cursor, "MATCH", pattern, "COUNT", PAGE_LENGTH)
        .catch(fail);
      const page: [string, Versioned][] = [];
      for (let at = 0; at < flat.length; at += 2)
        page.push([String(flat[at]), readVersioned(flat[at + 1] as Buffer)]);
      yield page;
      cursor = String(next);
    } while (cursor !== "0");
  }

  async readLog(after: number, wait: boolean): Promise<LogEntry[]> {
    const blocking = wait ? ["BLOCK", LOG_WAIT_MS] : [];
    const { tail, fail } = this.checked();
    const reply = await tail
      .callBuffer("XREAD", "COUNT", PAGE_LENGTH, ...blocking, "STREAMS", this.keys.log, after)
      .catch(fail);
    await this.awaitReplicas(tail);
    return (reply as [[stream: Buffer, entries: RawEntry[]]] | null)?.[0][1].map(readEntry) ?? [];
  }

  close(): void {
    this.primary.close();
    this.session.end("the store is closed");
  }

  private checked(): Session {
    if (this.session !== this.checkedSession) throw new Error("the store's history has not been checked");
    return this.session;
  }

  /**
   * Resolves once enough replicas have all that the connection's earlier commands could see. WAIT only covers
   * the connection's own writes, so a message goes first: that is replicated, but costs no fsync.
   */
  private async awaitReplicas(connection: Redis): Promise<void> {
    const { session } = this;
    const { minReplicas = 0 } = this.options;
    if (minReplicas === 0) return;
    const [, replicas] = await Promise.all([
      connection.publish(this.keys.barrier, ""),
      connection.wait(minReplicas, REPLICAS_WAIT_MS),
    ]).catch(session.fail);
    const isEnough = replicas >= minReplicas;
    if (isEnough && (await this.primary.willKeep(session, connection, replicas))) return;
    const shortage = new TooFewReplicas(
      isEnough
        ? "a replica of Redis is behind, and the Sentinels can't rule out that it is taking over"
        : `${replicas} of Redis' replicas keep up, and --redis-min-replicas is ${minReplicas}`,
    );
    session.end(shortage.message);
    throw shortage;
  }

  /** Names this primary's line of history, where it may have taken over from another. */
  private async lineage(): Promise<string> {
    const info = await this.session.commands.info("replication");
    const wasPromoted = /^master_replid2:0*[1-9a-f]/m.test(info);
    const isReplicated = wasPromoted || this.primary.canFailOver || Boolean(this.options.minReplicas);
    return (isReplicated && /^master_replid:(\w+)/m.exec(info)?.[1]) || "";
  }
}

const clientNameOf = (prefix: string) => `reddwarf:${prefix}`;

function unknownFormat(format: unknown): UserError {
  return new UserError(
    `the store has format ${String(format)}, but this Reddwarf knows only up to ${FORMAT_VERSION}: upgrade it`,
  );
}

class TooFewReplicas extends Error {}
