import { readdirSync, readFileSync } from "node:fs";
import { runTool } from "../../host/programs";
import type { Usage } from "../runtime";

/** Linux counts in hundredths of a second towards programs, whatever its own tick. */
const NANOS_PER_TICK = 1e7;

type ProcessUsage = Usage & { readonly group: number };

/** One look at the host's processes serves all the containers that are measured together. */
let census: Promise<ProcessUsage[]> | undefined;

/** Memory is the sum of resident sets, so pages that the processes share count more than once. */
export async function processGroupUsage(group: number): Promise<Usage> {
  census ??= (process.platform === "linux" ? fromProc() : fromPs()).finally(() => (census = undefined));
  const members = (await census).filter((each) => each.group === group);
  return {
    cpuNanos: members.reduce((total, { cpuNanos }) => total + cpuNanos, 0),
    memoryBytes: members.reduce((total, { memoryBytes }) => total + memoryBytes, 0),
  };
}

async function fromProc(): Promise<ProcessUsage[]> {
  const pageBytes = Number(await runTool(["getconf", "PAGESIZE"]));
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
        // Numbered as in proc(5). The second is a name, which may hold anything.
        const fields = stat.slice(stat.lastIndexOf(")")).split(" ");
        const field = (number: number) => Number(fields[number - 2]);
        const ticks = field(14) + field(15) + field(16) + field(17);
        return { group: field(5), cpuNanos: ticks * NANOS_PER_TICK, memoryBytes: field(24) * pageBytes };
      } catch {
        return [];
      }
    });
}

async function fromPs(): Promise<ProcessUsage[]> {
  return parsePs(await runTool(["ps", "-A", "-o", "pgid=", "-o", "rss=", "-o", "time="]));
}

/** Times are `[[days-]hours:]minutes:seconds`. */
export function parsePs(output: string): ProcessUsage[] {
  return [...output.matchAll(/(\d+) +(\d+) +(?:(\d+)-)?([\d:.]+)/g)].map(
    ([, group, kiB, days = 0, time = ""]) => {
      const seconds = time.split(":").reduce((total, part) => total * 60 + Number(part), 0);
      return {
        group: Number(group),
        cpuNanos: (Number(days) * 86_400 + seconds) * 1e9,
        memoryBytes: Number(kiB) * 1024,
      };
    },
  );
}
