import type { RequestOptions } from "node:https";
import { isIP, type Socket } from "node:net";
import { connect } from "node:tls";

/** Opens a TCP connection, for a process whose own network leads to no registry. */
export type Dial = (host: string, port: number, signal: AbortSignal) => Promise<Socket>;

/** Connects, and gives the options with which one request uses that connection. */
export async function dialFor(
  url: URL,
  dial: Dial,
  {
    rejectUnauthorized,
    stallMs,
    signal,
  }: { rejectUnauthorized: boolean; stallMs: number; signal: AbortSignal },
): Promise<RequestOptions> {
  const isTls = url.protocol === "https:";
  const defaultPort = isTls ? 443 : 80;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const socket = await dial(host, Number(url.port) || defaultPort, signal);
  const servername = isIP(host) ? undefined : host;
  return {
    defaultPort,
    createConnection: () =>
      (isTls ? connect({ socket, host, servername, rejectUnauthorized }) : socket).setTimeout(stallMs),
  };
}
