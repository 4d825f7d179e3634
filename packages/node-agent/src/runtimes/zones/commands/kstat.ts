import { CommandError, linesOf } from "./run";

/** By `<module>:<statistic>`. Caps are by `caps:<kind>:<statistic>`, such as `caps:swapresv:usage`. */
export type Statistics = ReadonlyMap<string, bigint>;

/** The numbers that match any of the selectors, by instance, which for a zone is its id. */
export async function read(selectors: readonly string[]): Promise<Map<number, Statistics>> {
  const lines = await linesOf(["kstat", "-p", ...selectors]).catch((error: unknown) => {
    if (error instanceof CommandError && error.exitCode === 1 && !error.complaint) return [];
    throw error;
  });
  const instances = new Map<number, Map<string, bigint>>();
  for (const line of lines) {
    const [, module, instance, name = "", statistic, value] =
      /^(\w+):(\d+):(.*):(\w+)\s+(\d+)$/.exec(line) ?? [];
    if (!module || !statistic || !value) continue;
    const statistics = instances.get(Number(instance)) ?? new Map<string, bigint>();
    const kind = module === "caps" ? `${name.replace(/_zone_\d+$/, "")}:` : "";
    instances.set(Number(instance), statistics.set(`${module}:${kind}${statistic}`, BigInt(value)));
  }
  return instances;
}
