import type { ChangeHeader, HistoryReader, Versioned } from "../backend";
import type { RedisBackend } from "./redis-backend";
import { readVersioned } from "./replies";

const HEADERS_PER_PAGE = 2000;

/** Reads what history.lua writes. */
export class RedisHistoryReader implements HistoryReader {
  constructor(private readonly backend: Pick<RedisBackend, "direct">) {}

  async start(): Promise<{ revision: number; timeMs: number } | undefined> {
    const text = await this.backend.direct((redis, { meta }) => redis.hget(meta, "history"));
    if (text === null) return undefined;
    const { since, sinceTime } = JSON.parse(text) as Record<string, string>;
    return { revision: Number(since), timeMs: Number(sinceTime) };
  }

  async *headers(upTo: number, after: number): AsyncIterable<ChangeHeader[]> {
    for (let end = upTo; end > after;) {
      const entries = await this.backend.direct((redis, { historyHeaders }) =>
        redis.xrevrange(historyHeaders, end, after + 1, "COUNT", HEADERS_PER_PAGE),
      );
      const page = entries.map(([id, [, text = ""]]) => readHeader(parseInt(id), text));
      yield page;
      end = page.length < HEADERS_PER_PAGE ? after : (page.at(-1)?.revision ?? 0) - 1;
    }
  }

  async replacedBy({ revision }: ChangeHeader): Promise<Versioned | undefined> {
    const [entry] = await this.backend.direct((redis, { historyBodies }) =>
      redis.xrangeBuffer(historyBodies, revision, revision),
    );
    return entry?.[1][1] && readVersioned(entry[1][1]);
  }
}

function readHeader(revision: number, text: string): ChangeHeader {
  const [action, time, escapedKey = "", ...author] = text.split("\n");
  const key = escapedKey.replaceAll("%0A", "\n");
  return {
    revision,
    action: action as ChangeHeader["action"],
    timeMs: Number(time),
    key,
    author: author.join("\n"),
  };
}
