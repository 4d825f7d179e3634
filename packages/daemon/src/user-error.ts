/** A failure that the user can mend. It is printed as one line, without a stack. */
export class UserError extends Error {
  override readonly name = "UserError";
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
