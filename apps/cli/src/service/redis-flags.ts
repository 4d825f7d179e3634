import { isIP } from "node:net";
import { resolve } from "node:path";
import { checkDnsSubdomain } from "@reddwarf/core";
import { Command, refuseFlag, UserError, wholeNumber } from "@reddwarf/daemon";
import type { Store } from "./command";

export interface Place {
  readonly host: string;
  readonly port: number;
}

export interface RedisFlags {
  readonly dataDir: string;
  readonly bind: readonly string[];
  readonly port: number;
  readonly passwordFile: string;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly tlsCa?: string;
  /** Redis' alone. */
  readonly replicaOf?: Place;
  /** Sentinel's alone. */
  readonly primary?: Place;
  readonly quorum?: number;
}

const port = wholeNumber(1, 65535);
const path = (text: string) => (text ? resolve(text) : refuseFlag("must not be empty"));

/** These have no variables and no settings, where `data-dir` and `port` are the cluster's. */
export function redisCommand(name: Store): Command {
  const command = new Command(`reddwarf service install ${name}`)
    .option("--bind <addresses>", "the IP addresses to listen on, with commas between", addresses, [
      "127.0.0.1",
    ])
    .option("--port <port>", "the port to listen on", port, name === "redis" ? 6379 : 26379)
    .option("--data-dir <directory>", "one of its own", path, `/var/lib/reddwarf-${name}`)
    .option("--password-file <file>", "the same on every host", path, "/etc/reddwarf/redis.password")
    .option("--tls-cert <file>", "speak only TLS, with this certificate", path)
    .option("--tls-key <file>", "the key of --tls-cert", path)
    .option("--tls-ca <file>", "trust the others by this CA", path);
  if (name === "redis")
    command.option("--replica-of <host[:port]>", "begin as a replica of this primary", place);
  else {
    command
      .requiredOption("--primary <host[:port]>", "the Redis that is the primary now", place)
      .option("--quorum <count>", "how many Sentinels must find it down", wholeNumber(1, 99), 2);
  }
  return command;
}

export function readRedisFlags(name: Store, words: readonly string[]): RedisFlags {
  const flags = redisCommand(name).parse(words, { from: "user" }).opts<RedisFlags>();
  if ([flags.tlsCert, flags.tlsKey, flags.tlsCa].filter(Boolean).length % 3 !== 0)
    throw new UserError("give --tls-cert, --tls-key and --tls-ca together");
  return flags;
}

function addresses(text: string): string[] {
  const all = text.split(",").map((each) => each.trim());
  return all.every((each) => isIP(each))
    ? all
    : refuseFlag("must be IP addresses, such as 10.0.0.1,127.0.0.1");
}

function place(text: string): Place {
  if (isIP(text)) return { host: text, port: 6379 };
  const [, bracketed, plain, number = "6379"] = /^(?:\[(.+)\]|([^:]+))(?::(.*))?$/.exec(text) ?? [];
  const host = (bracketed ?? plain ?? "").toLowerCase();
  if (!isIP(host) && checkDnsSubdomain(host)) refuseFlag("must be like 10.0.0.1 or redis-1.example:6379");
  return { host, port: port(number) };
}
