// The token lives in this tab's sessionStorage and is never a cookie, so no other origin can act with it.
import { signal } from "@preact/signals";

const KEY = "reddwarf.token";

export const token = signal(sessionStorage.getItem(KEY) ?? undefined);
/** Why there is no token, if there was one or should have been. */
export const signOutReason = signal<string>();

export function keepToken(value: string): void {
  sessionStorage.setItem(KEY, value);
  token.value = value;
}

export function dropToken(reason: string): void {
  sessionStorage.removeItem(KEY);
  signOutReason.value ??= reason;
  token.value = undefined;
}
