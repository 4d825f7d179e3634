import { type Call, Failure, getopt, NotSimulated, type Options, simulated } from "../call";
import type { Command } from "../machine";
import { type Dataset, type Pool, POOL, POOL_BYTES } from "./pool";
import { propertyOf, sourceOf } from "./properties";

export const zpool: Command = ({ pool }, call) => {
  if (call.args[0] !== "list") throw new NotSimulated(`zpool ${String(call.args[0])}`);
  const options = getopt(call.args.slice(1), "Hpo:");
  const unknown = options.operands.find((name) => name !== POOL);
  if (unknown !== undefined) throw new Failure(`cannot open '${unknown}': no such pool`);
  const allocated = pool.used(pool.open(POOL));
  const sizes = options.has("p") && { size: POOL_BYTES, allocated, free: POOL_BYTES - allocated };
  const row = { name: POOL, health: "ONLINE", ...sizes };
  call.print(
    columnsOf(options)
      .map((column) => simulated(row, column, "the column"))
      .join("\t"),
  );
};

function columnsOf(options: Options, standard?: string): string[] {
  const columns = options.get("o") ?? standard;
  if (!options.has("H") || columns === undefined) throw new NotSimulated("output without -H and -o");
  return columns.split(",");
}

/** Prints the lines of each dataset that is asked for. One that is missing doesn't stop the others. */
function report(
  pool: Pool,
  names: readonly string[],
  options: Options,
  call: Call,
  lines: (each: Dataset) => string[],
): number {
  const types = options.get("t")?.replace("all", "filesystem,volume,snapshot").split(",");
  const depthMax = Number(options.get("d") ?? (options.has("r") || names.length === 0 ? Infinity : 0));
  const missing = names.filter((name) => !pool.datasets.has(name));
  call.warn(...missing.map((name) => `cannot open '${name}': dataset does not exist`));
  for (const name of names.length > 0 ? names.filter((each) => !missing.includes(each)) : [POOL]) {
    const top = pool.open(name);
    if (types && depthMax === 0 && !types.includes(top.type)) {
      throw new Failure(`cannot open '${name}': operation not applicable to datasets of this type`);
    }
    const shown = [top, ...pool.descendants(top)]
      .filter((each) => each.name.slice(name.length).split(/[/@]/).length - 1 <= depthMax)
      .filter(
        (each) =>
          types?.includes(each.type) ?? (each === top || each.type !== "snapshot" || call.args[0] === "get"),
      );
    call.print(...shown.flatMap(lines));
  }
  return missing.length > 0 ? 1 : 0;
}

export function list(pool: Pool, options: Options, call: Call): number {
  const columns = columnsOf(options);
  return report(pool, options.operands, options, call, (dataset) => [
    columns.map((column) => propertyOf(pool, dataset, column, options.has("p"))).join("\t"),
  ]);
}

export function get(pool: Pool, options: Options, call: Call): number {
  const [properties = "", ...names] = options.operands;
  const columns = columnsOf(options, "name,property,value,source");
  const sources = options.get("s")?.split(",");
  return report(pool, names, options, call, (dataset) =>
    properties
      .split(",")
      .map((property) => ({
        name: dataset.name,
        property,
        value: propertyOf(pool, dataset, property, options.has("p")),
        source: sourceOf(pool, dataset, property),
      }))
      .filter(({ source }) => sources?.some((wanted) => source.startsWith(wanted)) ?? true)
      .map((row) => columns.map((column) => simulated(row, column, "the column")).join("\t")),
  );
}
