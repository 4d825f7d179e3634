import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { getopt, NotSimulated, parseSize } from "./call";
import type { Command, Machine } from "./machine";
import { resourcesOf } from "./zones/config";
import type { Zone } from "./zones/zone";

export const PAGE_BYTES = 4096;
const TICK_NS = 10_000_000;
const UNCAPPED = "18446744073709551615";

type Group = [module: string, instance: number, name: string, statistics: Record<string, string | number>];

/** What the zone's processes, and those that they have reaped, have used. */
function usageOf({ global }: Machine, zone: Zone) {
  const proc = global.path(`${zone.root}/proc`);
  const pids =
    zone.init && global.exists(`${zone.root}/proc`)
      ? readdirSync(proc).filter((name) => /^\d+$/.test(name))
      : [];
  const processes = pids.flatMap((pid) => {
    try {
      return [
        readFileSync(`${proc}/${pid}/stat`, "utf8")
          .replace(/^.*\) /s, "")
          .split(" "),
      ];
    } catch {
      return [];
    }
  });
  // As proc(5) numbers them: the first that is left is the third.
  const sum = (...fields: number[]) =>
    processes.flatMap((each) => fields.map((field) => Number(each[field - 3]))).reduce((a, b) => a + b, 0);
  return {
    user: sum(14, 16) * TICK_NS,
    system: sum(15, 17) * TICK_NS,
    rss: sum(24) * PAGE_BYTES,
    count: processes.length,
  };
}

function groupsOf(machine: Machine, zone: Zone): Group[] {
  const { id, live, name: zonename } = zone;
  if (id === undefined || !live) return [];
  const { user, system, rss, count } = usageOf(machine, zone);
  const [memory = {}] = resourcesOf(live, "capped-memory");
  const cap = (size = "") => parseSize(size) ?? UNCAPPED;
  const caps = (kind: string, usage: number, value: string | number): Group => [
    "caps",
    id,
    `${kind}_zone_${id}`,
    { usage, value, zonename },
  ];
  const name = zonename.slice(0, 30);
  const times = { nsec_user: user, nsec_sys: system, boot_time: Math.floor(zone.bootedAtMs / 1000) };
  return [
    ["zones", id, name, { ...times, init_pid: zone.init?.pid ?? 0, forkfail_cap: 0, zonename }],
    [
      "memory_cap",
      id,
      name,
      { rss, physcap: cap(memory.physical), swap: rss, swapcap: cap(memory.swap), zonename },
    ],
    caps("swapresv", rss, cap(memory.swap)),
    caps("lockedmem", 0, cap(memory.locked)),
    caps("nprocs", count, live.properties["max-processes"] ?? live.properties["max-lwps"] ?? 2147483647),
    ...resourcesOf(live, "capped-cpu").map(({ ncpus }) =>
      caps("cpucaps", 0, Math.round(Number(ncpus) * 100)),
    ),
  ];
}

export const kstat: Command = (machine, call) => {
  const options = getopt(call.args, "p");
  if (!options.has("p") || options.operands.some((selector) => /[/?[]/.test(selector))) {
    throw new NotSimulated("kstat without -p, or with a regular expression,");
  }
  const groups: Group[] = [
    ["unix", 0, "system_pages", { physmem: Math.floor(totalmem() / PAGE_BYTES) }],
    ...Array.from({ length: availableParallelism() }, (_, cpu): Group => [
      "cpu_info",
      cpu,
      `cpu_info${cpu}`,
      { state: "on-line" },
    ]),
    ["memory_cap", 0, "global", { physcap: UNCAPPED, zonename: "global" }],
    ["zones", 0, "global", { nsec_user: 0, nsec_sys: 0, zonename: "global" }],
    ...[...machine.zones.values()].flatMap((zone) => groupsOf(machine, zone)),
  ];
  const selectors = options.operands.map((selector) =>
    selector.split(":").map((part) => new RegExp(`^${part.replaceAll("*", ".*") || ".*"}$`)),
  );
  const lines = groups
    .flatMap(([module, instance, name, statistics]) =>
      Object.entries(statistics).map(([statistic, value]) => ({
        parts: [module, String(instance), name, statistic],
        value,
      })),
    )
    .filter(({ parts }) =>
      selectors.some((selector) => selector.every((pattern, index) => pattern.test(parts[index] ?? ""))),
    )
    .map(({ parts, value }) => `${parts.join(":")}\t${value}`);
  call.print(...lines.sort());
  return lines.length > 0 ? 0 : 1;
};
