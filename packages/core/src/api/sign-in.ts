// Signing in to the dashboard: credentials buy a ticket, and the ticket buys a session.

export const DASHBOARD_PATH = "/ui";
/** POST, with a certificate or a token. */
export const TICKET_PATH = `${DASHBOARD_PATH}/ticket`;
/** POST `{ ticket }` to sign in, and DELETE with the session's token to sign out. */
export const SESSION_PATH = `${DASHBOARD_PATH}/session`;
/** What history and managed fields call a session's client. */
export const DASHBOARD_CLIENT = "reddwarf-dashboard";

export interface TicketAnswer {
  readonly ticket: string;
  readonly user: string;
  readonly expires: string;
  /** The SHA-256 of the certificate that the server shows. */
  readonly fingerprint: string;
}

export interface SessionAnswer {
  readonly token: string;
  readonly user: string;
  readonly expires: string;
}
