import type { IncomingMessage } from "node:http";
import { StatusError } from "@reddwarf/core";

/**
 * Throws 403 for a request from a page of another origin, to which a browser lends its client certificate
 * unasked. Browsers name the origin in every write, every WebSocket and every read whose answer a page may see.
 */
export function refuseOtherOrigins({ headers }: IncomingMessage): void {
  const { origin, host = "" } = headers;
  // Behind a proxy the host is another, but the browser's own verdict still stands, and no page can forge it.
  if (origin === undefined || headers["sec-fetch-site"] === "same-origin") return;
  if (canonical(origin) === canonical(`https://${host}`)) return;
  throw new StatusError(
    403,
    "Forbidden",
    "the request's Origin is not this server: another site's page may not act here",
  );
}

const canonical = (origin: string) => origin.toLowerCase().replace(/:443$/, "");
