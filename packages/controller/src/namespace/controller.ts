import { ignoreNotFound, runController, type Trigger } from "@reddwarf/client";
import { jsonEqual, type Namespace, Namespaces, Pods, timestamp } from "@reddwarf/core";
import type { Context } from "../context";
import { byNamespace } from "../shared/ownership";
import { restAfter } from "../shared/pace";
import { isClean, statusAfter, type Sweep } from "./status";
import { sweep } from "./sweep";

const FINALIZER = "kubernetes";

const awaitsSweep = (namespace: Namespace | undefined): namespace is Namespace =>
  Boolean(namespace?.metadata.deletionTimestamp && namespace.spec.finalizers?.includes(FINALIZER));

/** Empties the namespaces that are being deleted, and then lets them go. */
export function runNamespaceTermination(context: Context): Promise<void> {
  const { client, kinds, signal } = context;
  const namespaces = context.watchSet.watch(Namespaces);
  const podsIn = context.watchSet.watch(Pods).cache.index(byNamespace);

  const contentGone: Trigger = (_watchSet, enqueue) =>
    kinds.observe({
      onEvent(
        _resource,
        {
          type,
          object: {
            metadata: { namespace = "" },
          },
        },
      ) {
        if (type === "DELETED" && awaitsSweep(namespaces.cache.get(namespace))) enqueue(namespace);
      },
      onList() {
        for (const { metadata } of namespaces.cache.list().filter(awaitsSweep)) enqueue(metadata.name);
      },
    });

  async function terminate(namespace: Namespace): Promise<void> {
    const { name } = namespace.metadata;
    // While it only waits for pods to end, the cache knows all that a sweep would find.
    const pods = podsIn(name);
    if (pods.length > 0 && pods.every(({ metadata }) => metadata.deletionTimestamp)) {
      const remaining = pods.map(({ metadata: { finalizers } }) => ({ resource: Pods.plural, finalizers }));
      return conclude(namespace, { remaining, discoveryFailures: [], deletionFailures: [] });
    }
    // The cache may still show an earlier namespace of this name, whose successor must not be emptied.
    const live = await client.get(Namespaces, { name });
    if (awaitsSweep(live)) await conclude(live, await sweep(client, name));
  }

  async function conclude(namespace: Namespace, result: Sweep): Promise<void> {
    const status = statusAfter(namespace, result, timestamp());
    let latest = jsonEqual(status, namespace.status)
      ? namespace
      : await client.updateStatus(Namespaces, { ...namespace, status });
    if (isClean(result)) {
      const finalizers = latest.spec.finalizers?.filter((name) => name !== FINALIZER);
      latest = await client.update(Namespaces, { ...latest, spec: { finalizers } }, "finalize");
    }
    await namespaces.shows(latest);
    const [failure] = [...result.deletionFailures, ...result.discoveryFailures];
    if (failure) throw new Error(`cannot empty the namespace: ${failure}`);
    await restAfter(result.remaining.length, signal);
  }

  return runController(
    {
      name: "namespace",
      for: Namespaces,
      watches: [contentGone],
      async reconcile(namespace) {
        if (awaitsSweep(namespace)) await terminate(namespace).catch(ignoreNotFound);
      },
    },
    context,
  );
}
