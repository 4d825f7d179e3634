import { discover, type ServedResource } from "@reddwarf/client";
import { readChanges } from "@reddwarf/client/undo";
import { isNotFound } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import { type Cluster, withCluster } from "../client-commands/cluster";
import type { ClientFlags } from "../client-commands/flags";
import { safeText } from "../client-commands/terminal";

/** Like `withCluster`, and first asks how far back it remembers. Another server would ignore `at`, and show the present. */
export function withHistory<T>(
  flags: ClientFlags,
  use: (cluster: Cluster & { keptSince: string }) => Promise<T>,
): Promise<T> {
  return withCluster(flags, async (cluster) => {
    const none = { after: Number.MAX_SAFE_INTEGER };
    const { keptSince } = await readChanges(cluster.client.transport, none).catch((error: unknown) => {
      throw isNotFound(error)
        ? new UserError(`${cluster.server} keeps no history: it is no Reddwarf, or an older one`)
        : error;
    });
    return use({ ...cluster, keptSince });
  });
}

/** Reads `KIND`, `KIND/NAME` or `KIND NAME`, with the kind spelt in any way that kubectl takes. */
export async function targetOf(words: readonly string[], { client, namespace }: Cluster) {
  const [kind = "", name, ...surplus] = words.join("/").split("/");
  if (surplus.length > 0 || name === "" || name === "." || name === "..")
    throw new UserError(`${safeText(JSON.stringify(words.join(" ")))} must be one KIND/NAME`);
  const resource = (await discover(client)).resources.find((served) => isCalled(served, kind.toLowerCase()));
  if (!resource)
    throw new UserError(
      `the cluster has no kind ${safeText(JSON.stringify(kind))}. For a deleted one, undo its CRD first`,
    );
  return { resource, namespace: resource.namespaced ? namespace : undefined, name };
}

export async function objectOf(words: readonly string[], cluster: Cluster) {
  const { resource, namespace, name } = await targetOf(words, cluster);
  if (name === undefined) throw new UserError(`name one object, as in ${resource.kind.toLowerCase()}/NAME`);
  return { resource, ref: { namespace, name } };
}

function isCalled(
  { kind, plural, shortNames = [], group, version }: ServedResource,
  spelling: string,
): boolean {
  const endings = ["", `.${group}`, `.${version}.${group}`];
  return [kind.toLowerCase(), plural, ...shortNames].some((name) =>
    endings.some((ending) => name + ending === spelling),
  );
}
