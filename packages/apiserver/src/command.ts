import { isIP, isIPv4 } from "node:net";
import { checkDnsSubdomain, Quantity } from "@reddwarf/core";
import {
  type Command,
  daemonCommand,
  type DaemonFlags,
  dataDirFlag,
  durationMs,
  flag,
  type Option,
  portNumber,
  refuseFlag,
  runDaemon,
  wholeNumber,
  withExamples,
} from "@reddwarf/daemon";
import { type AuditFlags, auditFlags } from "./audit/flags";

export interface ApiserverFlags extends AuditFlags {
  readonly dataDir: string;
  readonly port: number;
  readonly bind: string;
  readonly advertiseAddress?: string;
  readonly tlsSan?: readonly string[];
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  /** In milliseconds. */
  readonly certificateLifetime?: number;
  readonly tokenAuthFile?: string;
  readonly uiDir?: string;
  readonly redisPrefix: string;
  readonly redisAllowDataLoss?: boolean;
  readonly redisMinReplicas?: number;
  readonly redisPasswordFile?: string;
  readonly redisCa?: string;
  readonly redisCert?: string;
  readonly redisKey?: string;
  readonly serviceCidr: string;
  readonly watchLogBytes: number;
  readonly historyMaxBytes?: number;
  /** In milliseconds. */
  readonly historyRetention?: number;
  readonly maxRequestsInflight: number;
  readonly maxWatchesPerUser?: number;
  readonly maxConnections?: number;
  /** In milliseconds. */
  readonly slowClientTimeout?: number;
}

export const LIMITS = { maxWatchesPerUser: 5000, maxConnections: 20_000, slowClientTimeout: 30_000 };

/** Where the store and its keys are, short of `--redis-url`, whose default differs among the commands. */
export function storeFlags(): Option[] {
  return [
    dataDirFlag(),
    flag("--redis-prefix <name>", "keeps this cluster's keys apart from others' in one Redis")
      .argParser((text) =>
        /^[\w.-]{1,64}$/.test(text) ? text : refuseFlag("must be up to 64 letters, digits, '.', '_' and '-'"),
      )
      .default("reddwarf"),
    flag("--redis-allow-data-loss", "accept a Redis that evicts keys or doesn't sync every write"),
    flag(
      "--redis-min-replicas <count>",
      "answer and show a write only once this many replicas have it",
    ).argParser(wholeNumber(0, 16)),
    flag("--redis-password-file <file>", "holds the password of Redis, and of its Sentinels"),
    flag("--redis-ca <file>", "trust Redis' certificate by this CA"),
    flag("--redis-cert <file>", "show Redis this client certificate"),
    flag("--redis-key <file>", "the key of --redis-cert"),
  ];
}

/** The flags that `reddwarf up` takes too. */
export function apiserverFlags(): Option[] {
  return [
    ...storeFlags(),
    flag("--port <port>", "the API's port, or 0 for a free one").argParser(portNumber).default(6443),
    flag("--bind <address>", "the address to listen on").argParser(host).default("127.0.0.1"),
    flag("--advertise-address <address>", "the address that the kubeconfigs name").argParser(host),
    flag("--tls-san <names>", "further names or addresses for the certificate").argParser(
      (text, earlier: string[] | undefined) => [...(earlier ?? []), ...text.split(",").map(host)],
    ),
    flag("--tls-cert <file>", "serve with this certificate chain, not with one from the cluster's CA"),
    flag("--tls-key <file>", "the key of --tls-cert"),
    flag(
      "--certificate-lifetime <duration>",
      "of the certificates that it issues (default: 8760h)",
    ).argParser(lifetime),
    flag("--token-auth-file <file>", 'further bearer tokens, each on a line: token,user,uid,"group,group"'),
    flag("--ui-dir <directory>", "serve the dashboard's files from here, not from ui/ beside the program"),
    flag("--service-cidr <range>", "where Services get their addresses")
      .argParser(serviceRange)
      .default("10.96.0.0/16"),
    flag("--watch-log-bytes <size>", "how much of the recent changes is kept for watches to resume from")
      .argParser(logSize)
      .default(32 * 2 ** 20, "32Mi"),
    flag("--history-retention <duration>", "how long changes are remembered")
      .argParser(durationMs)
      .default(7 * 86_400_000, "7d"),
    flag("--history-max-bytes <size>", "how much of them is remembered, or 0 for none")
      .argParser((text) => (text === "0" ? 0 : logSize(text)))
      .default(128 * 2 ** 20, "128Mi"),
    flag("--max-requests-inflight <count>", "answer 429 beyond this many requests at once")
      .argParser(wholeNumber(1, 1e6))
      .default(1000),
    flag(
      "--max-watches-per-user <count>",
      "answer 429 beyond this many watches, logs and sessions of one user",
    )
      .argParser(wholeNumber(1, 1e6))
      .default(LIMITS.maxWatchesPerUser),
    flag("--max-connections <count>", "beyond this many, whoever has the most loses their oldest")
      .argParser(wholeNumber(16, 1e6))
      .default(LIMITS.maxConnections),
    flag("--slow-client-timeout <duration>", "for a handshake, a request's headers, or a reader that stalls")
      .argParser(patience)
      .default(LIMITS.slowClientTimeout, "30s"),
    ...auditFlags(),
  ];
}

const EXAMPLES = [
  "--redis-url redis://127.0.0.1:6379",
  "--bind 0.0.0.0 --redis-url redis+sentinel://a,b,c/reddwarf --redis-min-replicas 1",
];

export function apiserverCommand(): Command {
  const command = withExamples(
    daemonCommand("apiserver", "Serve the Kubernetes API from Redis"),
    ...EXAMPLES,
  ).alias("serve");
  for (const option of apiserverFlags()) command.addOption(option);
  return command
    .addOption(
      flag("--redis-url <url>", "redis://, rediss://, redis+sentinel:// or unix:///path").default(
        "redis://127.0.0.1:6379",
      ),
    )
    .action((flags: ApiserverFlags & DaemonFlags & { redisUrl: string }) =>
      runDaemon(flags, async (context) => (await import("./server")).startApiserver(flags, context)),
    );
}

function host(text: string): string {
  const name = text.trim().toLowerCase();
  return isIP(name) || !checkDnsSubdomain(name) ? name : refuseFlag("must be an IP address or a host name");
}

function lifetime(text: string): number {
  const ms = durationMs(text);
  return ms >= 10_000 && ms <= durationMs("87600h") ? ms : refuseFlag("must be from 10s to 87600h");
}

function patience(text: string): number {
  const ms = Math.ceil(durationMs(text));
  return ms >= 1000 && ms <= 3_600_000 ? ms : refuseFlag("must be from 1s to 1h");
}

function serviceRange(text: string): string {
  const [, address = "", length] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  return isIPv4(address) && Number(length) >= 12 && Number(length) <= 29
    ? text
    : refuseFlag("must be an IPv4 range from /12 to /29, such as 10.96.0.0/16");
}

function logSize(text: string): number {
  const bytes = /^\d{1,12}([kMG]|[KMG]i)?$/.test(text) ? Number(Quantity.parse(text).units) : 0;
  return bytes >= 4096 ? bytes : refuseFlag("must be a size of 4Ki or more, such as 32Mi");
}
