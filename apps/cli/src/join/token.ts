import {
  hashOfCa,
  JOIN_PATH,
  type JoinGreeting,
  newToken,
  readTokenRecord,
  TOKEN_NAMESPACE,
  TOKEN_TYPE,
  tokenRef,
} from "@reddwarf/apiserver/join";
import { EndpointsResource, Secrets, timestamp } from "@reddwarf/core";
import { httpsUrl, isLoopbackUrl, UserError } from "@reddwarf/daemon";
import { type Cluster, withCluster } from "../client-commands/cluster";
import type { ClientFlags } from "../client-commands/flags";
import { table } from "../client-commands/table";
import { print } from "../client-commands/terminal";
import { forShell } from "../messages";

export interface CreateFlags extends ClientFlags {
  /** In milliseconds. */
  readonly ttl: number;
  readonly controlPlane?: boolean;
  readonly server?: string;
}

/** The command is all that goes to standard output, so that a script can pass it on. */
export function createToken(flags: CreateFlags): Promise<void> {
  const { ttl, controlPlane = false } = flags;
  return withCluster(flags, async (cluster) => {
    const { client } = cluster;
    const { ca } = (await client.transport.read(JOIN_PATH)) as JoinGreeting;
    const server = flags.server ?? (await serverForOthers(cluster));
    const { token, secret } = newToken(ttl, controlPlane);
    await client.create(Secrets, secret);
    const role = controlPlane ? ["--control-plane"] : [];
    const words = ["reddwarf", "join", server, "--token", token, "--ca-hash", hashOfCa(ca), ...role];
    print([words.map(forShell).join(" ")]);
    if (isLoopbackUrl(server))
      print(
        ["Only this host can reach that address. For others, start the API with --bind 0.0.0.0."],
        process.stderr,
      );
  });
}

export function listTokens(flags: ClientFlags): Promise<void> {
  return withCluster(flags, async ({ client }) => {
    const { items } = await client.list(Secrets, {
      namespace: TOKEN_NAMESPACE,
      fieldSelector: `type=${TOKEN_TYPE}`,
    });
    const rows = items
      .flatMap((secret) => readTokenRecord(secret) ?? [])
      .filter(({ expiresAtMs }) => expiresAtMs > Date.now())
      .map(({ id, controlPlane, expiresAtMs }) => [
        id,
        controlPlane ? "control-plane" : "node",
        timestamp(expiresAtMs),
      ]);
    if (rows.length > 0) print(table(["ID", "FOR", "EXPIRES"], rows));
    else print(["There are no tokens."], process.stderr);
  });
}

export function deleteToken(given: string, flags: ClientFlags): Promise<void> {
  const [id = ""] = given.split(".");
  return withCluster(flags, async ({ client }) => {
    const secret = /^[0-9a-f]+$/.test(id) && (await client.find(Secrets, tokenRef(id)));
    if (!secret || !readTokenRecord(secret)) throw new UserError(`there is no token ${JSON.stringify(id)}`);
    await client.delete(Secrets, secret.metadata);
    print([`The token ${id} is deleted.`]);
  });
}

async function serverForOthers({ client }: Cluster): Promise<string> {
  const { server } = client.transport;
  if (!isLoopbackUrl(server)) return server;
  const endpoints = await client.find(EndpointsResource, { namespace: "default", name: "kubernetes" });
  const { addresses: [address] = [], ports: [port] = [] } = endpoints?.subsets?.[0] ?? {};
  return address && port ? httpsUrl(address.ip, port.port) : server;
}
