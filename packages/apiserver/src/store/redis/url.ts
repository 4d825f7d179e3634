import { UserError } from "@reddwarf/daemon";

export interface RedisAddress {
  /** For messages: it holds no password. */
  readonly place: string;
  readonly isSocket: boolean;
  /** Where the URL names Sentinels, and not a server. */
  readonly sentinels?: SentinelAddress;
}

export interface SentinelAddress {
  /** Each is `HOST:PORT`. */
  readonly places: readonly string[];
  readonly primaryName: string;
  /** The URL of a Sentinel, without credentials. */
  readonly sentinelAt: (place: string) => string;
  readonly serverAt: (place: string) => string;
}

const FORM =
  "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], " +
  "redis+sentinel://[[USER]:PASSWORD@]HOST[:PORT],HOST[:PORT]…/NAME[/DATABASE], " +
  "either with rediss for TLS, or unix:///PATH";
const SENTINEL_URL = /^(rediss?)\+sentinel:\/\/([^/?#]*@)?([^/?#@]+)\/([\w.-]+)(\/\d+)?$/;
const SENTINEL_PORT = 26_379;

/** Refuses what ioredis would take for another server or database. The URL is never shown. */
export function readRedisUrl(text: string): RedisAddress {
  const address = parseSentinels(text) ?? parse(text);
  if (address) return address;
  const advice = text.includes("@") ? ". In a password, write / ? # % as %2F %3F %23 %25" : "";
  throw new UserError(`--redis-url must look like ${FORM}${advice}`);
}

function parseSentinels(text: string): RedisAddress | undefined {
  const [, scheme, credentials = "", hosts, primaryName, database = ""] = SENTINEL_URL.exec(text) ?? [];
  if (!scheme || !hosts || !primaryName) return undefined;
  const serverAt = (place: string) => `${scheme}://${credentials}${place}${database}`;
  const named = hosts.split(",");
  if (!named.every((place) => parse(serverAt(place)))) return undefined;
  const places = [...new Set(named.map((host) => (/:\d+$/.test(host) ? host : `${host}:${SENTINEL_PORT}`)))];
  const sentinelAt = (place: string) => `${scheme}://${place}`;
  return { place: hosts, isSocket: false, sentinels: { places, primaryName, sentinelAt, serverAt } };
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
