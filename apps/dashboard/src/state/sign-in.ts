import { signal } from "@preact/signals";
import { SESSION_PATH } from "@reddwarf/core";
import { call, isRefusal, send } from "../api/http";
import { pause } from "../api/pause";
import { dropToken, keepToken, signOutReason, token } from "../api/token";
import { keepConnected } from "../api/watch-socket";
import { adjust, namespace, page } from "./route";
import { findViewer, viewer } from "./viewer";

const RETRY_MS = 2000;

export const isSigningIn = signal(true);
/** What keeps the sign-in from finishing, while it is tried again. */
export const signInTrouble = signal<Error>();

const ticketInAddress = () => new URLSearchParams(location.hash.slice(1)).get("ticket");

export async function signIn(): Promise<void> {
  // A link that is pasted into this tab changes nothing but the hash.
  addEventListener("hashchange", () => {
    if (ticketInAddress()) location.reload();
  });
  const ticket = ticketInAddress();
  if (ticket) {
    adjust({});
    await redeem(ticket);
  }
  while (token.value && !viewer.value) {
    try {
      const found = await findViewer();
      adjust({
        page: page.value || (found.seesNodes ? "nodes" : "workloads"),
        namespace: namespace.value ?? found.ownNamespaces?.[0],
      });
      viewer.value = found;
    } catch (error) {
      signInTrouble.value = error as Error;
      await pause(isRefusal(error) && !token.peek() ? 0 : RETRY_MS);
    }
  }
  isSigningIn.value = false;
  await keepConnected();
}

/** A spent link leaves a session that this tab already has as it is. */
async function redeem(ticket: string): Promise<void> {
  const earlier = token.value;
  token.value = undefined;
  try {
    keepToken((await call<{ token: string }>(SESSION_PATH, { method: "POST", body: { ticket } })).token);
  } catch (error) {
    if (earlier) token.value = earlier;
    else signOutReason.value = isRefusal(error) ? "This link has been used, or has expired." : String(error);
  }
}

export async function signOut(): Promise<void> {
  const ending = send(SESSION_PATH, { method: "DELETE" });
  dropToken("You have signed out.");
  await ending.catch(() => {
    signOutReason.value =
      "This tab has signed out, but the server could not end the session. It will expire.";
  });
}
