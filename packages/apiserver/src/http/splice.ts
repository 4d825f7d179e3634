import type { IncomingHttpHeaders } from "node:http";
import { TOKEN_PROTOCOL_PREFIX } from "../auth/authenticator";
import { badRequest } from "../rest/errors";
import type { UpgradeReply } from "../rest/request";
import type { Exchange } from "./exchange";

/** Only these go to a node, so no credential of the caller's does. */
const OFFER_HEADERS = ["upgrade", "sec-websocket-key", "sec-websocket-version", "x-stream-protocol-version"];
/** Only these come back, so a node can't set a cookie in our name. */
const ANSWER_HEADERS = [
  "upgrade",
  "sec-websocket-accept",
  "sec-websocket-protocol",
  "x-stream-protocol-version",
];
/** Agents send a heartbeat every few seconds, so this ends only connections of which one side is gone or stuck. */
const IDLE_MS_MAX = 3_600_000;

/** Passes an upgrade on, and from then on bytes in both directions, without reading them. */
export async function splice({ request, upgradeHead }: Exchange, reply: UpgradeReply): Promise<void> {
  if (!upgradeHead) throw badRequest("this needs an upgrade to WebSocket or SPDY/3.1");
  const { headers, socket: agent } = await reply.open(offerOf(request.headers));
  const client = request.socket;
  if (client.destroyed) return void agent.destroy();

  const lines = Object.entries(pick(headers, ANSWER_HEADERS)).map(([name, value]) => `${name}: ${value}\r\n`);
  client.write(`HTTP/1.1 101 Switching Protocols\r\nconnection: Upgrade\r\n${lines.join("")}\r\n`);
  client.unshift(upgradeHead);
  client.setTimeout(IDLE_MS_MAX, () => client.destroy()).on("close", () => agent.destroy());
  agent.on("error", () => client.destroy());
  // The client may be far behind in reading. Were we to close under its input, it would lose the rest.
  agent.on("end", () => {
    client.unpipe(agent).resume();
    agent.destroy();
  });
  client.pipe(agent).pipe(client);
}

function offerOf(headers: IncomingHttpHeaders): Record<string, string> {
  const protocols = headers["sec-websocket-protocol"]
    ?.split(/ *, */)
    .filter((name) => !name.startsWith(TOKEN_PROTOCOL_PREFIX))
    .join(", ");
  return {
    ...pick(headers, OFFER_HEADERS),
    ...(protocols && { "sec-websocket-protocol": protocols }),
    connection: "Upgrade",
  };
}

function pick(headers: IncomingHttpHeaders, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (headers[name] ? [[name, String(headers[name])]] : [])));
}
