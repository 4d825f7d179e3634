import type { Usage } from "../runtime";
import { kstat, zoneadm } from "./commands";

const SELECTORS = ["zones:::nsec_user", "zones:::nsec_sys", "memory_cap:::rss", "caps:::usage"];

/** Those who ask at the same moment share one reading of all zones. */
export class ZoneUsage {
  private reading: Promise<Map<string, Usage>> | undefined;

  async of(zone: string): Promise<Usage | undefined> {
    return (await (this.reading ??= read().finally(() => (this.reading = undefined)))).get(zone);
  }
}

/** By id, since kstat cuts names short. */
async function read(): Promise<Map<string, Usage>> {
  const [zones, instances] = await Promise.all([zoneadm.list(), kstat.read(SELECTORS)]);
  const usages = new Map<string, Usage>();
  for (const { id = -1, name } of zones) {
    const numbers = instances.get(id);
    if (!numbers) continue;
    const cpuNanos = (numbers.get("zones:nsec_user") ?? 0n) + (numbers.get("zones:nsec_sys") ?? 0n);
    // Only OmniOS counts resident memory. Elsewhere, what is reserved comes closest.
    const memoryBytes = numbers.get("memory_cap:rss") ?? numbers.get("caps:swapresv:usage") ?? 0n;
    usages.set(name, { cpuNanos: Number(cpuNanos), memoryBytes: Number(memoryBytes) });
  }
  return usages;
}
