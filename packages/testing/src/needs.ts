/// <reference types="jest" />
import { findProgram } from "./host";

/** `describe`, for tests that need "root" or programs. Without them they skip and say so, except in CI. */
export function describeWith(needs: readonly string[], title: string, tests: () => void): void {
  const missing = needs.filter((need) => (need === "root" ? process.getuid?.() !== 0 : !findProgram(need)));
  if (missing.length === 0) describe(title, tests);
  else if (process.env.CI) throw new Error(`"${title}" must run in CI, but needs ${missing.join(" and ")}`);
  else describe.skip(`${title} (skipped: needs ${missing.join(" and ")})`, tests);
}
