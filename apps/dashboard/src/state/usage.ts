// What nodes and pods use now, from metrics.k8s.io. It has no past, and a cluster may not have it at all.
import { resourcePath } from "@reddwarf/client";
import {
  type ApiList,
  NodeMetrics,
  type ObjectRef,
  PodMetrics,
  type ResourceList,
  ResourceQuantities,
} from "@reddwarf/core";
import { call } from "../api/http";
import { moment } from "./route";
import { every, read } from "./source";

const PERIOD_MS = 15_000;

interface Measured {
  readonly usage: ResourceList;
}

/** By the node's name. */
export function readNodeUsage(): ReadonlyMap<string, ResourceQuantities> | undefined {
  return readUsage(resourcePath(NodeMetrics), ({ items }: ApiList<Measured & { metadata: ObjectRef }>) => {
    return new Map(items.map(({ metadata, usage }) => [metadata.name, ResourceQuantities.from(usage)]));
  });
}

export function readPodUsage({ namespace, name }: ObjectRef): ResourceQuantities | undefined {
  return readUsage(resourcePath(PodMetrics, { namespace, name }), (pod: { containers: Measured[] }) =>
    pod.containers.reduce(
      (sum, { usage }) => sum.plus(ResourceQuantities.from(usage)),
      ResourceQuantities.NONE,
    ),
  );
}

function readUsage<T>(path: string, digest: (answer: never) => T): T | undefined {
  if (moment.value) return undefined;
  const load = async (signal: AbortSignal) => digest(await call<never>(path, { signal }));
  return read([path], every(PERIOD_MS, load)).value;
}
