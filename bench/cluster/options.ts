import { totalmem } from "node:os";
import { parseArgs } from "node:util";

export const USAGE = `Usage: pnpm -s bench [WORKLOAD...] --kubeconfig FILE [flags]
       pnpm -s bench chart OURS.json THEIRS.json [--out docs/performance.svg]

Workloads: write fanout schedule latency deployment (the default), hard, scale, idle

  --kubeconfig FILE  else KUBECONFIG
  --allow-remote     accept a server that is not on loopback
  --json             print one line of JSON in place of the table
  --keep             leave in the cluster what was made
  --pids A,B         the processes of the control plane, Redis included, for memory, CPU and bytes written
  --start-ms N       how long the cluster took to start, to be given among the figures
  --nodes N          1000, or for scale 5000
  --pods N           3000, or for scale 150000
  --writes N         write: ConfigMaps, each of which is read twice (4000)
  --watchers N       fanout: watches (200)
  --replicas N       deployment: its pods (1000)
  --steps N          scale: sizes from a tenth to all (4)
  --memory-cap MIB   scale: stop when --pids take more (half of this machine's memory)
  --redis PLACE      scale: a socket or URL, to measure while Redis rewrites its log
  --seconds N        idle: how long to watch (60)
  --image NAME       idle: an image that has sleep (reddwarf.io/host)`;

const TEXTS = ["kubeconfig", "pids", "redis", "image", "out"] as const;
const COUNTS = [
  "start-ms",
  "nodes",
  "pods",
  "writes",
  "watchers",
  "replicas",
  "steps",
  "memory-cap",
  "seconds",
] as const;
const SWITCHES = ["allow-remote", "json", "keep", "help"] as const;

export type Options = ReturnType<typeof parseOptions>;

export function parseOptions(args: string[]) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { ...ofType([...TEXTS, ...COUNTS], "string"), ...ofType(SWITCHES, "boolean") },
  });
  const count = (name: (typeof COUNTS)[number], usual: number) =>
    wholeNumber(name, values[name] ?? String(usual));
  const isScale = positionals.includes("scale");
  return {
    words: positionals,
    kubeconfig: values.kubeconfig ?? process.env.KUBECONFIG,
    allowsRemote: values["allow-remote"],
    json: values.json,
    keep: values.keep,
    help: values.help,
    out: values.out ?? "docs/performance.svg",
    pids: values.pids?.split(",").map((pid) => wholeNumber("pids", pid)) ?? [],
    startMs: values["start-ms"] === undefined ? undefined : wholeNumber("start-ms", values["start-ms"]),
    nodes: count("nodes", isScale ? 5000 : 1000),
    pods: count("pods", isScale ? 150_000 : 3000),
    writes: count("writes", 4000),
    watchers: count("watchers", 200),
    replicas: count("replicas", 1000),
    steps: count("steps", 4),
    memoryCapMiB: count("memory-cap", Math.floor(totalmem() / 2 ** 21)),
    redis: values.redis,
    seconds: count("seconds", 60),
    image: values.image ?? "reddwarf.io/host",
  };
}

function ofType<Name extends string, Type extends string>(names: readonly Name[], type: Type) {
  return Object.fromEntries(names.map((name) => [name, { type }])) as Record<Name, { type: Type }>;
}

function wholeNumber(flag: string, text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new Error(`--${flag} takes whole numbers above zero, but got ${JSON.stringify(text)}`);
}
