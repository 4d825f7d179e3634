import { Quantity } from "@reddwarf/core";
import { errorCode, UserError } from "@reddwarf/daemon";

/** The reason that a waiting container shows. */
export type ImageErrorReason = "ErrImagePull" | "ErrImageNeverPull" | "InvalidImageName";

/** Why an image can't be had. The message is for the user. */
export class ImageError extends UserError {
  constructor(
    message: string,
    readonly reason: ImageErrorReason = "ErrImagePull",
  ) {
    super(message);
  }
}

/** The fault of one source, so that another mirror or login may do better. */
export class SourceError extends ImageError {}

/** A fault that may pass, so that the same request is worth repeating. */
export class TransientError extends SourceError {
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

export function tooLarge(maxBytes: number): ImageError {
  return new ImageError(`it is larger than --max-image-size, ${Quantity.of(maxBytes, "binary").toString()}`);
}

export function isDiskFull(error: unknown): boolean {
  return errorCode(error) === "ENOSPC" || errorCode(error) === "EDQUOT";
}

export function messageOf(error: unknown): string {
  // A connection that failed on each of a host's addresses has no message of its own.
  const { errors, message = String(error) } = error as Partial<AggregateError>;
  return errors ? messageOf(errors[0]) : message;
}

/** Text from outside, made fit for a message: short, on one line, and with no control characters. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}...` : text);
}

/** For `catch`, where another process may have removed the file first. */
export function ignoreMissing(error: unknown): undefined {
  if (errorCode(error) !== "ENOENT") throw error;
}
