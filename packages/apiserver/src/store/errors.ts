import { StatusError } from "@reddwarf/core";

export function storeUnavailable(): StatusError {
  return new StatusError(503, "ServiceUnavailable", "the store is unavailable", { retryAfterSeconds: 1 });
}

export function outcomeUnknown(cause: unknown): StatusError {
  return new StatusError(
    504,
    "Timeout",
    `the store did not confirm the write, which may or may not be stored: ${String(cause)}`,
  );
}

export function expired(revision: number, oldestKept: number): StatusError {
  return new StatusError(410, "Expired", `too old resource version: ${revision} (${oldestKept})`);
}

/** Another object holds something that a write wanted for itself. */
export class ClaimTaken extends Error {
  constructor(readonly claim: string) {
    super(`${claim} is taken`);
  }
}
