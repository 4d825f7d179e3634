/** Reads a count that may be given as a percentage of `total`. */
export function amountOf(value: number | string, total: number, round: (exact: number) => number): number {
  return typeof value === "number" ? value : round((Number.parseInt(value) * total) / 100);
}
