import { type ControllerContext, runController, trigger } from "@reddwarf/client";
import { Nodes, Pods, Services } from "@reddwarf/core";
import { isRefusal } from "../shared/errors";
import { restAfter } from "../shared/pace";
import { byNode } from "../shared/pods";
import { Selections } from "../shared/selections";
import { selectsPods } from "../shared/service-pods";
import { MANAGER, plan, zoneOf } from "./plan";
import { ManagedSlices } from "./slices";

/** Keeps the EndpointSlices of each Service that has a selector. */
export function runEndpointSlices(context: ControllerContext): Promise<void> {
  const { watchSet, events, signal } = context;
  const selections = new Selections(watchSet);
  const slices = new ManagedSlices(MANAGER, context);
  const nodes = watchSet.watch(Nodes).cache;
  const podsOn = watchSet.watch(Pods).cache.index(byNode);
  const nodeTrigger = trigger(Nodes, ({ object, previous }) =>
    previous && zoneOf(previous) === zoneOf(object)
      ? []
      : podsOn(object.metadata.name).flatMap((pod) => selections.servicesOf(pod)),
  );
  return runController(
    {
      name: "endpoint-slice",
      for: Services,
      watches: [selections.podTrigger(), slices.trigger(), nodeTrigger],
      concurrency: 16,
      async reconcile(service, key) {
        const pods = service && selectsPods(service) ? selections.podsOf(service) : [];
        await slices.apply(plan(service, pods, nodes, slices.of(key))).catch((error: unknown) => {
          if (service && isRefusal(error) && error.code !== 409)
            events.record(Services, service, {
              type: "Warning",
              reason: "FailedToUpdateEndpointSlices",
              message: error.message,
            });
          throw error;
        });
        await restAfter(pods.length, signal);
        return undefined;
      },
    },
    context,
  );
}
