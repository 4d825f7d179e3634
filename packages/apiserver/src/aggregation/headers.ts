// An aggregated server believes these headers of whoever shows the front proxy's certificate.
import type { IncomingHttpHeaders } from "node:http";
import type { User } from "../auth/user";
import { badRequest } from "../rest/errors";

export const USER_HEADER = "X-Remote-User";
export const UID_HEADER = "X-Remote-Uid";
export const GROUP_HEADER = "X-Remote-Group";
export const EXTRA_PREFIX = "X-Remote-Extra-";

const OF_ONE_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;
/** Some servers read an underscore as a dash. */
const OF_THE_CALLER =
  /^(authorization|cookie|host|expect|impersonate[-_].*|x[-_]remote[-_].*|sec-websocket-.*)$/;

const without = (headers: IncomingHttpHeaders, unwanted: RegExp) =>
  Object.fromEntries(
    Object.entries(headers).filter(([name]) => !OF_ONE_HOP.test(name) && !unwanted.test(name)),
  );

/** What is passed on of a request's headers: no credential, and no claim about who is asking. */
export const requestHeaders = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  without(headers, OF_THE_CALLER);

export const answerHeaders = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  without(headers, /^set-cookie$/);

export function identityHeaders({
  username,
  uid,
  groups,
  extra = {},
}: User): Record<string, string | string[]> {
  const extras = Object.entries(extra).map(
    ([key, values]) => [EXTRA_PREFIX + escapeKey(key), values.map(asValue)] as const,
  );
  return {
    [USER_HEADER]: asValue(username),
    ...(uid && { [UID_HEADER]: asValue(uid) }),
    [GROUP_HEADER]: groups.map(asValue),
    ...Object.fromEntries(extras),
  };
}

const asBytes = (text: string) => Buffer.from(text).toString("latin1");

const escapeKey = (key: string) =>
  asBytes(key).replace(/[^a-z\d._-]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, "0")}`);

/** The receiver would trim " admin" to another's name. */
function asValue(text: string): string {
  if (/^ | $|\p{Cc}/u.test(text))
    throw badRequest(`${JSON.stringify(text)} of the caller's identity can't be sent in a header`);
  return asBytes(text);
}
