import type { Client } from "@reddwarf/client";
import { Nodes, Pods } from "@reddwarf/core";
import { Classes } from "../classes/classes";
import { presenceOf } from "../pod-shape";
import { residentOf } from "./resident";
import { Snapshot } from "./snapshot";
import { SOURCES } from "./sources";
import { UNFINISHED_PODS } from "./trim";

/** The cluster as it is now, for a question that is asked once. */
export async function listSnapshot(client: Pick<Client, "list">, classes = new Classes()): Promise<Snapshot> {
  const snapshot = new Snapshot();
  const [nodes, pods] = await Promise.all([
    client.list(Nodes),
    client.list(Pods, UNFINISHED_PODS),
    ...SOURCES.map(async (source) => {
      const { items } = await client.list(source.resource);
      for (const object of items) source.store(snapshot, { type: "ADDED", object });
    }),
  ]);
  for (const node of nodes.items) snapshot.setNode(node);
  for (const pod of pods.items)
    if (pod.spec.nodeName)
      snapshot.addPod(residentOf(pod, pod.spec.nodeName, classes.applyToBound(presenceOf(pod))));
  return snapshot;
}
