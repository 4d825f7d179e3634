import { type IncomingMessage, request } from "node:http";
import { isIPv6 } from "node:net";
import { connect as secure } from "node:tls";
import type { HTTPGetAction } from "@reddwarf/core";
import type { Connection } from "./actions";

const REDIRECTS_MAX = 10;

/** Any status from 200 to 399 is success. A redirect is followed only within the same origin. */
export async function checkHttp(action: HTTPGetAction, dial: () => Promise<Connection>): Promise<void> {
  let path = (action.path ?? "").replace(/^\/?/, "/");
  for (let redirects = 0; redirects <= REDIRECTS_MAX; redirects++) {
    const connection = await dial();
    const host = isIPv6(connection.host) ? `[${connection.host}]` : connection.host;
    const url = new URL(`${action.scheme ?? "HTTP"}://${host}:${connection.port}${path}`);
    const { statusCode = 0, headers } = await get(url, action, connection);
    if (statusCode < 200 || statusCode >= 400)
      throw new Error(`HTTP probe failed with statuscode: ${statusCode}`);
    const next = statusCode >= 300 && headers.location ? new URL(headers.location, url) : undefined;
    if (next?.origin !== url.origin) return;
    path = next.pathname + next.search;
  }
  throw new Error(`more than ${REDIRECTS_MAX} redirects`);
}

function get(
  url: URL,
  { httpHeaders = [] }: HTTPGetAction,
  { socket }: Connection,
): Promise<IncomingMessage> {
  const given = new Map<string, string>();
  for (const { name, value } of httpHeaders) {
    const key = name.toLowerCase();
    given.set(key, given.has(key) ? `${given.get(key) ?? ""}, ${value}` : value);
  }
  const headers = {
    host: url.host,
    "user-agent": "kube-probe/1.34",
    accept: "*/*",
    ...Object.fromEntries(given),
  };
  // A pod's certificate can't name an address that is given out at its start, so it is not checked.
  const createConnection = () =>
    url.protocol === "https:" ? secure({ socket, rejectUnauthorized: false }) : socket;
  return new Promise((resolve, reject) => {
    request({ path: url.pathname + url.search, headers, createConnection }, (response) => {
      resolve(response.on("error", () => undefined).resume());
    })
      .on("error", reject)
      .end();
  });
}
