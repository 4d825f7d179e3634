import type { IncomingMessage } from "node:http";
import { TLSSocket } from "node:tls";
import {
  isJsonObject,
  SESSION_PATH,
  type SessionAnswer,
  StatusError,
  TICKET_PATH,
  type TicketAnswer,
  timestamp,
} from "@reddwarf/core";
import { bearerToken } from "../auth/authenticator";
import type { Pass } from "../auth/gate";
import { refuseOtherOrigins } from "../auth/origin";
import { readBody } from "../http/body";
import type { Exchange } from "../http/exchange";
import { badRequest, methodNotAllowed } from "../rest/errors";
import type { Grant, Sessions } from "./sessions";

/** Anyone may send one. */
const BODY_BYTES_MAX = 1024;

const ROUTES = new Map<string, (sessions: Sessions, request: IncomingMessage, pass: Pass) => Promise<object>>(
  [
    [`POST ${TICKET_PATH}`, issueTicket],
    [`POST ${SESSION_PATH}`, signIn],
    [`DELETE ${SESSION_PATH}`, signOut],
  ],
);

/** Answers a request for TICKET_PATH or SESSION_PATH that has passed the gate. */
export async function serveSignIn(sessions: Sessions, exchange: Exchange, pass: Pass): Promise<void> {
  const { request, path } = exchange;
  refuseOtherOrigins(request);
  const route = ROUTES.get(`${request.method ?? ""} ${path}`);
  if (!route) throw methodNotAllowed();
  const answer = await route(sessions, request, pass);
  exchange.send(200, Buffer.from(JSON.stringify(answer)), undefined, { "cache-control": "no-store" });
}

async function issueTicket(
  sessions: Sessions,
  { socket }: IncomingMessage,
  { user, caller, login: { terms } }: Pass,
): Promise<TicketAnswer> {
  // Its session would go on after the right to impersonate had been taken away.
  if (user !== caller) throw new StatusError(403, "Forbidden", "an impersonated user gets no ticket");
  if (!terms)
    throw new StatusError(403, "Forbidden", "a ticket takes a certificate or a token that is no session's");
  const { secret, grant } = await sessions.issueTicket(user, terms);
  const shown = socket instanceof TLSSocket ? socket.getX509Certificate() : undefined;
  return { ticket: secret, ...describe(grant), fingerprint: shown?.fingerprint256 ?? "" };
}

async function signIn(sessions: Sessions, request: IncomingMessage): Promise<SessionAnswer> {
  const { secret, grant } = await sessions.redeem(ticketIn(await readBody(request, BODY_BYTES_MAX)));
  return { token: secret, ...describe(grant) };
}

async function signOut(sessions: Sessions, request: IncomingMessage): Promise<object> {
  if (!(await sessions.end(bearerToken(request) ?? "")))
    throw badRequest("signing out takes the session's token");
  return { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success" };
}

function describe({ user, expiresAtMs }: Grant) {
  return { user: user.username, expires: timestamp(expiresAtMs) };
}

function ticketIn(bytes: Buffer): string {
  try {
    const body: unknown = JSON.parse(bytes.toString());
    if (isJsonObject(body) && typeof body.ticket === "string") return body.ticket;
  } catch {
    // Refused below, without the parser's words, which would quote the ticket.
  }
  throw badRequest('the body must be JSON such as {"ticket": "..."}');
}
