export interface Replication {
  /** `HOST:PORT`, or a socket's path. */
  readonly primary: string;
  readonly version: string;
  /** `--redis-min-replicas` */
  readonly minReplicas: number;
  readonly replicas: readonly {
    readonly address: string;
    readonly state: string;
    readonly lagSeconds: number;
  }[];
  readonly sentinels?: SentinelsSeen | undefined;
}

export interface SentinelsSeen {
  /** How many replicas they have ever known. A primary forgets one as soon as it hangs up. */
  readonly replicaCount: number;
  /** `HOST:PORT` of each that failed to answer when last asked. */
  readonly silent: readonly string[];
}

/** From the answer to `INFO replication`. */
export function replicasIn(info: string): Replication["replicas"] {
  const lines = info.matchAll(/^slave\d+:ip=([^,]+),port=(\d+),state=(\w+),.*lag=(\d+)/gm);
  return [...lines].map(([, ip = "", port = "", state = "", lag]) => ({
    address: `${ip}:${port}`,
    state,
    lagSeconds: Number(lag),
  }));
}
