/** The API's time: RFC 3339 in whole seconds. */
export function timestamp(epochMs: number = Date.now()): string {
  const second = Math.floor(epochMs / 1000);
  if (second !== latest.second) latest = { second, text: `${new Date(epochMs).toISOString().slice(0, -5)}Z` };
  return latest.text;
}

/** Every write asks for the present second, and printing a date is slow. */
let latest = { second: NaN, text: "" };

/** The time of Leases and new-style Events: RFC 3339 with six decimals. */
export function microTimestamp(epochMs: number = Date.now()): string {
  return `${new Date(epochMs).toISOString().slice(0, -1)}000Z`;
}
