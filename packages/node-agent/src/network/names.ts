import { createHash } from "node:crypto";

export const LINK_PREFIX = "rdw";

/** What tells one agent's things on a Linux host from all others'. */
export interface Names {
  readonly bridge: string;
  readonly table: string;
  /** Of its routes. Two agents can so have a route each to the same range. */
  readonly metric: number;
}

export function namesFor(directory: string): Names {
  // With a dash and four digits for a pod's link, this fills the 15 characters that a name may have.
  const owner = createHash("sha256").update(directory).digest("hex").slice(0, 7);
  return { bridge: LINK_PREFIX + owner, table: `reddwarf-${owner}`, metric: parseInt(`1${owner}`, 16) };
}
