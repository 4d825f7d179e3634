import { type ServerStatus, STATUS_PATH } from "@reddwarf/apiserver/server-status";
import { Client, type ClientConfig, type ListOptions } from "@reddwarf/client";
import {
  DaemonSets,
  Deployments,
  Events,
  Leases,
  Nodes,
  Pods,
  type Resource,
  StatefulSets,
  StatusError,
} from "@reddwarf/core";
import { type Cluster, inPlainWords, USER_AGENT } from "../client-commands/cluster";

const SERVER_MS_MAX = 4000;

export interface ServerFacts {
  readonly url: string;
  readonly status?: ServerStatus;
  /** Why it serves no requests. */
  readonly error?: string;
}

/** A part that could not be read. */
export interface Gap {
  readonly what: string;
  readonly why: string;
}

export type Facts = { readonly servers: readonly ServerFacts[]; readonly gaps: readonly Gap[] } & Partial<
  Awaited<ReturnType<typeof listObjects>>
>;

/** Reads all that it can. No part's failure hides another. */
export async function gather({ config, client }: Cluster): Promise<Facts> {
  const gaps: Gap[] = [];
  const ask = (url: string) => askServer(config, url, gaps);
  const servers = [await ask(config.server)];
  // The kubeconfig also remembers servers that have left, so those count only if they answer.
  if (servers[0]?.error)
    servers.push(...(await Promise.all((config.otherServers ?? []).map(ask))).filter(({ error }) => !error));
  const peers = new Set(servers.flatMap(({ status }) => status?.peers ?? []));
  for (const { url } of servers) peers.delete(url);
  servers.push(...(await Promise.all([...peers].map(ask))));

  const isUsable = servers.some(({ error, status }) => !error && status?.store.reachable !== false);
  return { servers, gaps, ...(isUsable && (await listObjects(client, gaps))) };
}

async function askServer(config: ClientConfig, url: string, gaps: Gap[]): Promise<ServerFacts> {
  const client = new Client({ ...config, server: url, otherServers: [] }, { userAgent: USER_AGENT });
  const deadline = AbortSignal.timeout(SERVER_MS_MAX);
  deadline.addEventListener("abort", () => client.close());
  try {
    return { url, status: (await client.transport.read(STATUS_PATH)) as ServerStatus };
  } catch (error) {
    if (deadline.aborted) return { url, error: `${url} did not answer within ${SERVER_MS_MAX / 1000} s` };
    const why = inPlainWords(error, url) ?? String(error);
    if (!(error instanceof StatusError) || ![403, 404].includes(error.code)) return { url, error: why };
    const what = "the store and certificates";
    gaps.push({ what, why: error.code === 404 ? `${url} is an older Reddwarf, or another Kubernetes` : why });
    return { url };
  } finally {
    client.close();
  }
}

async function listObjects(client: Client, gaps: Gap[]) {
  const list = <T>(resource: Resource<T>, options?: ListOptions) =>
    client.list(resource, options).then(
      ({ items }) => items,
      (error: unknown) => {
        gaps.push({
          what: resource.plural,
          why: inPlainWords(error, client.transport.server) ?? String(error),
        });
        return undefined;
      },
    );
  const [leases, nodes, pods, deployments, statefulSets, daemonSets, warnings] = await Promise.all([
    list(Leases, { namespace: "kube-system" }),
    list(Nodes),
    list(Pods),
    list(Deployments),
    list(StatefulSets),
    list(DaemonSets),
    list(Events, { fieldSelector: "type=Warning" }),
  ]);
  return { leases, nodes, pods, deployments, statefulSets, daemonSets, warnings };
}
