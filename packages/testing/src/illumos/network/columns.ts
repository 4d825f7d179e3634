import { type Call, Failure, NotSimulated, type Options, simulated } from "../call";

/** The `-p -o` output of dladm and ipadm. Only with several columns are colons escaped. */
export function printColumns(call: Call, options: Options, rows: readonly Record<string, string>[]): void {
  const columns = options.get("o")?.toLowerCase().split(",");
  if (!options.has("p") && !options.has("c")) throw new NotSimulated("output without -p");
  if (!columns) throw new Failure("-p requires -o");
  const escape = (value: string) => (columns.length > 1 ? value.replace(/[:\\]/g, "\\$&") : value);
  call.print(
    ...rows.map((row) => columns.map((column) => escape(simulated(row, column, "the column"))).join(":")),
  );
}
