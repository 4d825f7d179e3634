import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { Client, type ClientConfig } from "@reddwarf/client";
import { REDDWARF_VERSION, StatusError } from "@reddwarf/core";
import { causeOf, dataDirFlag, errorCode, readKubeconfigFlag, UserError } from "@reddwarf/daemon";
import type { ClientFlags } from "./flags";
import { safeText } from "./terminal";

export const USER_AGENT = `reddwarf/${REDDWARF_VERSION}`;

export interface Cluster {
  readonly config: ClientConfig;
  readonly client: Client;
  readonly server: string;
  /** From `-n`, else the kubeconfig, else `default`. */
  readonly namespace: string;
}

/** Connects for the time of `use`. A refusal by the API, or a failure to reach it, comes out as a UserError. */
export async function withCluster<T>(flags: ClientFlags, use: (cluster: Cluster) => Promise<T>): Promise<T> {
  const config = await readKubeconfigFlag(kubeconfigPath(flags));
  const { server } = config;
  const client = new Client(config, { userAgent: USER_AGENT });
  try {
    return await use({ config, client, server, namespace: flags.namespace ?? config.namespace ?? "default" });
  } catch (error) {
    const message = inPlainWords(error, server);
    throw message ? new UserError(safeText(message), { cause: error }) : error;
  } finally {
    client.close();
  }
}

/** A `--data-dir` that is given counts for more than KUBECONFIG, which a shell may have had for long. */
function kubeconfigPath({ kubeconfig, dataDir }: ClientFlags): string {
  if (kubeconfig) return kubeconfig;
  if (dataDir) return join(dataDir, "kubeconfig");
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const standard = join(dataDirFlag().defaultValue as string, "kubeconfig");
  const path = listed.find(existsSync) ?? listed[0] ?? [standard].find(existsSync);
  if (path) return path;
  throw new UserError(
    `cannot find a cluster at ${standard}: give --kubeconfig or --data-dir, or set KUBECONFIG`,
  );
}

/** Undefined for an error that has nothing to do with the server. */
export function inPlainWords(error: unknown, server: string): string | undefined {
  if (!(error instanceof Error) || error instanceof UserError) return undefined;
  if (error instanceof StatusError)
    return error.code === 401 ? `${server} does not accept the kubeconfig's credentials` : error.message;
  if (error.message.includes(" did not answer ")) return error.message;
  const code = errorCode(error) ?? "";
  const isOfConnection =
    /^(ECONN|EHOST|ENET|ENOTFOUND|EAI_|ETIMEDOUT|EPROTO|ERR_(TLS|SSL))|CERT|UNABLE_TO/.test(code);
  return isOfConnection ? `cannot reach ${server}: ${causeOf(error).trim() || code}` : undefined;
}
