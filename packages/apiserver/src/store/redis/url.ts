import { UserError } from "@reddwarf/daemon";

interface RedisAddress {
  /** For messages: it holds no password. */
  readonly place: string;
  readonly isSocket: boolean;
}

const FORM = "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], the same with rediss://, or unix:///PATH";

/** Refuses what ioredis would take for another server or database. The URL is never shown. */
export function readRedisUrl(text: string): RedisAddress {
  const address = parse(text);
  if (address) return address;
  const advice = text.includes("@") ? ". In a password, write / ? # % as %2F %3F %23 %25" : "";
  throw new UserError(`--redis-url must look like ${FORM}${advice}`);
}

function parse(text: string): RedisAddress | undefined {
  try {
    const { protocol, host, pathname, search, hash } = new URL(text);
    // Throws at a stray percent sign.
    decodeURIComponent(text);
    if (hash || search.includes("@")) return undefined;
    if (protocol === "unix:") {
      const path = decodeURIComponent(pathname);
      return !host && !search && /^\/./.test(path) ? { place: path, isSocket: true } : undefined;
    }
    return /^rediss?:\/\//.test(text) && host && /^(\/\d*)?$/.test(pathname)
      ? { place: host, isSocket: false }
      : undefined;
  } catch {
    return undefined;
  }
}
