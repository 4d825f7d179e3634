import { setTimeout } from "node:timers/promises";
import type { TestHost } from "@reddwarf/testing";
import type { Injection } from "../checks/history";
import type { Cluster } from "./cluster";
import type { Random } from "./random";
import type { Service } from "./service";

/** Does the damage, and resolves with its target's name and what ends it. */
type Strike = (random: Random) => Promise<{ target: string; heal: () => unknown }>;

type Span = readonly [min: number, max: number];

interface Fault {
  readonly kind: string;
  readonly strike: Strike;
  readonly lastsMs?: Span;
}

/** Faults that come one after another. Lanes run side by side, so theirs overlap. */
interface Lane {
  readonly faults: readonly Fault[];
  readonly gapMs?: Span;
  /** Waits until the next may come, and resolves with the primary if the lane cares. */
  readonly settle?: () => Promise<Service>;
}

export interface FaultPlan {
  readonly count: number;
  /** Leaves out the faults that have to outlast a time-out. */
  readonly isBrief?: boolean;
  /** Only the kinds that match. */
  readonly only?: RegExp;
}

const BRIEF_MS = [200, 2500] as const;
/** From before the Sentinels notice until after they are done, so that some end in the midst of a failover. */
const AROUND_FAILOVER_MS = [800, 4000] as const;
const PAST_TIMEOUTS_MS = [8000, 12_000] as const;
const PAST_LEASE_MS = [16_000, 18_000] as const;
const GAP_MS = [300, 1800] as const;
/** Longer, since clients that are only ever refused prove nothing. */
const STORE_GAP_MS = [1000, 4000] as const;

type Choose = (random: Random) => Service;

const anyOf =
  (services: readonly Service[]): Choose =>
  (random) =>
    random.pick(services);

const kill =
  (choose: Choose): Strike =>
  async (random) => {
    const service = choose(random);
    await service.kill();
    return { target: service.spec.name, heal: () => service.start() };
  };

const pause =
  (choose: Choose): Strike =>
  (random) => {
    const service = choose(random);
    service.signal("SIGSTOP");
    return Promise.resolve({ target: service.spec.name, heal: () => service.signal("SIGCONT") });
  };

const fillDisk =
  (choose: Choose): Strike =>
  async (random) => {
    const { name, disk } = choose(random).spec;
    await disk?.fill();
    return { target: name, heal: () => disk?.free() };
  };

function killAndPause(what: string, choose: Choose, lastsMs?: Span): Fault[] {
  return [
    { kind: `kill ${what}`, strike: kill(choose), lastsMs },
    { kind: `pause ${what}`, strike: pause(choose), lastsMs },
  ];
}

function daemonLanes({ apiservers, agents, schedulers, controllers }: Cluster): Lane[] {
  const leaderOf =
    (candidates: readonly Service[]): Choose =>
    (random) => {
      const fallback = random.pick(candidates);
      const leads = ({ output }: Service) =>
        output.lastIndexOf("leading") > output.lastIndexOf("standing by");
      return candidates.find(leads) ?? fallback;
    };
  const elected = (what: string, candidates: readonly Service[]): Fault[] => [
    ...killAndPause(what, anyOf(candidates)),
    ...killAndPause(what, leaderOf(candidates)),
    { kind: `pause ${what} past its lease`, strike: pause(leaderOf(candidates)), lastsMs: PAST_LEASE_MS },
  ];
  const withDisk = (what: string, services: readonly Service[]): Fault[] => [
    ...killAndPause(what, anyOf(services)),
    { kind: `fill disk of ${what}`, strike: fillDisk(anyOf(services)) },
  ];
  return [
    { faults: [...withDisk("API server", apiservers), ...withDisk("agent", agents)] },
    { faults: [...elected("scheduler", schedulers), ...elected("controller", controllers)] },
  ];
}

/** Redis' promise is for one host at a time, so it is let become whole between these. */
async function storeLane({ site, hosts, redis }: Cluster): Promise<Lane> {
  let primary = await redis.whole();
  const settle = async () => (primary = await redis.whole());
  const thePrimary = () => primary;
  const otherThan = (host: TestHost) => hosts.filter((other) => other !== host);
  const isolate =
    (choose: (random: Random) => TestHost): Strike =>
    async (random) => {
      const host = choose(random);
      await site.network.cutOff(host);
      return { target: host.name, heal: () => site.network.reconnect(host) };
    };
  const cutLink: Strike = async (random) => {
    const one = random.pick(hosts);
    const other = random.pick(otherThan(one));
    return { target: `${one.name}-${other.name}`, heal: await site.cutLink(one, other) };
  };
  const isolatePrimary = isolate(() => primary.spec.host);
  const faults: Fault[] = [
    ...killAndPause("primary", thePrimary, AROUND_FAILOVER_MS),
    { kind: "fill disk of primary", strike: fillDisk(thePrimary) },
    { kind: "isolate primary's host", strike: isolatePrimary, lastsMs: AROUND_FAILOVER_MS },
    { kind: "isolate other host", strike: isolate((random) => random.pick(otherThan(primary.spec.host))) },
    { kind: "cut link", strike: cutLink },
  ];
  const long: Fault = {
    kind: "pause or isolate primary past the time-outs",
    strike: (random) => random.pick([pause(thePrimary), isolatePrimary])(random),
    lastsMs: PAST_TIMEOUTS_MS,
  };
  if (redis.sentinels.length === 0)
    return { faults: [...faults, ...faults, long], gapMs: STORE_GAP_MS, settle };

  const aReplica: Choose = (random) => random.pick(redis.servers.filter((server) => server !== primary));
  const force: Strike = async (random) => {
    const sentinel = random.pick(redis.sentinels);
    await redis.forceFailover(sentinel);
    return { target: sentinel.spec.name, heal: () => undefined };
  };
  faults.push(
    long,
    ...killAndPause("replica", aReplica),
    ...killAndPause("Sentinel", anyOf(redis.sentinels)),
    { kind: "fill disk of replica", strike: fillDisk(aReplica) },
    { kind: "force failover", strike: force },
  );
  return { faults, gapMs: STORE_GAP_MS, settle };
}

/** Resolves when the plan's faults have all come and gone. */
export async function injectFaults(
  cluster: Cluster,
  plan: FaultPlan,
  seeded: Random,
  log: Injection[],
): Promise<void> {
  const { count, isBrief, only = /./ } = plan;
  const isWanted = ({ kind, lastsMs = BRIEF_MS }: Fault) =>
    only.test(kind) && !(isBrief && lastsMs[0] >= PAST_TIMEOUTS_MS[0]);
  let left = count;
  const drive = async ({ faults, gapMs = GAP_MS, settle }: Lane, random: Random) => {
    if (!faults.some(isWanted)) return;
    for (const { kind, strike, lastsMs = BRIEF_MS } of random.rounds(faults.filter(isWanted))) {
      await setTimeout(random.between(...gapMs));
      if (left-- <= 0) return;
      const before = await settle?.();
      const startMs = performance.now();
      const { target, heal } = await strike(random);
      await setTimeout(random.between(...lastsMs));
      await heal();
      const endMs = performance.now();
      log.push({ kind, target, startMs, endMs, failedOver: before !== (await settle?.()) });
    }
  };
  const lanes = [await storeLane(cluster), ...daemonLanes(cluster)];
  const driving = lanes.map((lane, at) => drive(lane, seeded.fork(`lane ${at}`)));
  // A lane that fails stops the others, which must not start programs after the clean-up.
  await Promise.allSettled(driving.map((lane) => lane.catch(() => (left = 0))));
  await Promise.all(driving);
}
