import { type ControllerContext, ignoreNotFound, runController, trigger } from "@reddwarf/client";
import { type Endpoints, EndpointsResource, keyOf, Services } from "@reddwarf/core";
import { ignoreExisting, isNamespaceTerminating } from "../shared/errors";
import { restAfter } from "../shared/pace";
import { Selections } from "../shared/selections";
import { selectsPods } from "../shared/service-pods";
import { plan, type Step } from "./plan";

/** Keeps the Endpoints of each Service that has a selector. */
export function runEndpoints(context: ControllerContext): Promise<void> {
  const { watchSet, signal } = context;
  const selections = new Selections(watchSet);
  const watch = watchSet.watch(EndpointsResource);
  const deletedAt = new Map<string, number>();
  watchSet.watch(Services).subscribe(({ type, object: { metadata } }) => {
    if (type === "DELETED") deletedAt.set(keyOf(metadata), Number(metadata.resourceVersion));
  });
  return runController(
    {
      name: "endpoints",
      for: Services,
      watches: [
        selections.podTrigger(),
        trigger(EndpointsResource, ({ object }) => [keyOf(object.metadata)]),
      ],
      concurrency: 16,
      async reconcile(service, key) {
        const pods = service && selectsPods(service) ? selections.podsOf(service) : [];
        const step = plan(service, pods, watch.cache.get(key), deletedAt.get(key));
        if (!step) {
          deletedAt.delete(key);
          return undefined;
        }
        try {
          await watch.shows(await apply(step, context));
        } catch (error) {
          if (!isNamespaceTerminating(error)) throw error;
        }
        await restAfter(pods.length, signal);
        return undefined;
      },
    },
    context,
  );
}

/** Where another writer was first, that write's event brings us back. */
function apply({ op, endpoints }: Step, { client }: ControllerContext): Promise<Endpoints | undefined> {
  if (op === "create") return client.create(EndpointsResource, endpoints).catch(ignoreExisting);
  if (op === "update") return client.update(EndpointsResource, endpoints).catch(ignoreNotFound);
  const preconditions = { resourceVersion: endpoints.metadata.resourceVersion };
  return client.delete(EndpointsResource, endpoints.metadata, { preconditions }).catch(ignoreNotFound);
}
