import { isAlreadyExists, StatusError } from "@reddwarf/core";

/** For `.catch` on a create, where an object of that name is as good as the new one. */
export function ignoreExisting(error: unknown): undefined {
  if (isAlreadyExists(error)) return undefined;
  throw error;
}

/** Whether the server refused a write. After any other failure it may have been made all the same. */
export function isRefusal(error: unknown): error is StatusError {
  return error instanceof StatusError && error.code < 500;
}

export function isNamespaceTerminating(error: unknown): boolean {
  const causes = error instanceof StatusError ? error.details?.causes : undefined;
  return causes?.some(({ reason }) => reason === "NamespaceTerminating") ?? false;
}
