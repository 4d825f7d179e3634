import type { Status, StatusDetails } from "./types.generated";

/** A refusal by the API: thrown inside the server, sent as a `Status`, and thrown again by the client. */
export class StatusError extends Error {
  override readonly name = "StatusError";

  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
    readonly details?: StatusDetails,
  ) {
    super(message);
  }

  static from(status: Status): StatusError {
    return new StatusError(status.code ?? 500, status.reason ?? "", status.message ?? "", status.details);
  }

  toStatus(): Status {
    const { code, reason, message, details } = this;
    const status = { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure" };
    return { ...status, message, reason: reason || undefined, details, code };
  }
}

const hasReason = (reason: string) => (error: unknown) =>
  error instanceof StatusError && error.reason === reason;

export const isNotFound = hasReason("NotFound");
export const isConflict = hasReason("Conflict");
export const isAlreadyExists = hasReason("AlreadyExists");
export const isGone = (error: unknown): boolean => error instanceof StatusError && error.code === 410;
