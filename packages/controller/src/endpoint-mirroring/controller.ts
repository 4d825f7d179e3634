import { type ControllerContext, runController, trigger } from "@reddwarf/client";
import { EndpointsResource, keyOf, Services } from "@reddwarf/core";
import { ManagedSlices } from "../endpoint-slice/slices";
import { MANAGER, plan } from "./plan";

/** Copies hand-written Endpoints into EndpointSlices, which are all that the agents read. */
export function runEndpointMirroring(context: ControllerContext): Promise<void> {
  const slices = new ManagedSlices(MANAGER, context);
  const services = context.watchSet.watch(Services).cache;
  return runController(
    {
      name: "endpoint-mirroring",
      for: EndpointsResource,
      watches: [trigger(Services, ({ object }) => [keyOf(object.metadata)]), slices.trigger()],
      async reconcile(endpoints, key) {
        await slices.apply(plan(services.get(key), endpoints, slices.of(key)));
        return undefined;
      },
    },
    context,
  );
}
