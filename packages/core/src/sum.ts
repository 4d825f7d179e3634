/** An absent count, as the API leaves out a zero, adds nothing. */
export function sum<T>(items: readonly T[], countOf: (item: T) => number | undefined): number {
  return items.reduce((total, item) => total + (countOf(item) ?? 0), 0);
}
