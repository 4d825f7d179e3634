import { type Client, type ControllerContext, isServed } from "@reddwarf/client";
import {
  BindingBatches,
  EndpointSlices,
  NODE_USER_PREFIX,
  Nodes,
  type ResourceAttributes,
  SelfSubjectAccessReviews,
} from "@reddwarf/core";
import { persist } from "./persist";

/** What the agent has to know of the cluster that it joins. */
export interface Cluster {
  /** Its API server is not Reddwarf's. */
  readonly isForeign: boolean;
  /** This node may watch every Node and EndpointSlice, as Services, routes to other nodes and DNS need. */
  readonly showsNetwork: boolean;
}

/** Waits for as long as the API server is away. */
export function surveyCluster(
  nodeName: string,
  api: Pick<ControllerContext, "client" | "logger" | "signal">,
): Promise<Cluster> {
  const { client } = api;
  return persist(nodeName, api, async () => {
    // Its group alone would be no sign, since our CRDs can be installed anywhere.
    if (await isServed(client, BindingBatches)) return { isForeign: false, showsNetwork: true };
    const answers = [Nodes, EndpointSlices].flatMap(({ group, plural: resource }) =>
      ["list", "watch"].map((verb) => isAllowed(client, { verb, group, resource })),
    );
    return { isForeign: true, showsNetwork: (await Promise.all(answers)).every(Boolean) };
  });
}

export async function isAllowed(client: Client, resourceAttributes: ResourceAttributes): Promise<boolean> {
  const review = await client.create(SelfSubjectAccessReviews, {
    metadata: {},
    spec: { resourceAttributes },
  });
  return review.status.allowed;
}

export function adviceToShowNetwork(nodeName: string): string {
  return (
    "this node may not watch Nodes and EndpointSlices, so it has no Services, host ports, cluster DNS or routes to other nodes. " +
    `To get them, run "kubectl create clusterrolebinding reddwarf:${nodeName} --clusterrole system:node-proxier ` +
    `--user ${NODE_USER_PREFIX}${nodeName}" and restart the agent`
  );
}
