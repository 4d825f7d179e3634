import { createInterface } from "node:readline";

/** Asks on standard error. The end of the input is a no. */
export async function confirm(): Promise<boolean> {
  process.stderr.write("Go on? [y/N] ");
  for await (const line of createInterface({ input: process.stdin })) return /^y(es)?$/i.test(line.trim());
  process.stderr.write("\n");
  return false;
}
