// The two calls of a host that joins.
import {
  certificatesIn,
  hashOfCa,
  JOIN_PATH,
  type JoinAnswer,
  type JoinGreeting,
  type JoinRequest,
} from "@reddwarf/apiserver/join";
import { Client, type ClientConfig } from "@reddwarf/client";
import { StatusError } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import { inPlainWords } from "../client-commands/cluster";
import { safeText } from "../client-commands/terminal";

/** Nothing is trusted yet, and so nothing secret is sent. Only what the hash covers is kept. */
export async function fetchCa(server: string, expectedHash: string): Promise<string> {
  const greeting = (await call({ server, insecureSkipVerify: true }, "GET")) as Partial<JoinGreeting> | null;
  const certificates = typeof greeting?.ca === "string" ? certificatesIn(greeting.ca) : [];
  if (certificates.length === 0) throw new UserError(`${server} is no Reddwarf API server: it shows no CA`);
  const ca = `${certificates.join("\n")}\n`;
  const hash = hashOfCa(ca);
  if (hash === expectedHash) return ca;
  throw new UserError(
    `the CA of ${server} has the hash ${hash}, which is not the --ca-hash: the hash is wrong, or this is ` +
      "another cluster. The token was not sent",
  );
}

export async function askToJoin(config: ClientConfig, request: JoinRequest): Promise<JoinAnswer> {
  return (await call(config, "POST", request)) as JoinAnswer;
}

async function call(config: ClientConfig, method: string, body?: object): Promise<unknown> {
  const client = new Client(config, { userAgent: "reddwarf-join" });
  try {
    return await client.transport.request(method, JOIN_PATH, body);
  } catch (error) {
    const { server } = config;
    const message =
      error instanceof StatusError ? `${server} refuses: ${error.message}` : inPlainWords(error, server);
    throw message ? new UserError(safeText(message)) : error;
  } finally {
    client.close();
  }
}
