import type { Pod } from "@reddwarf/core";
import { type Presence, presenceOf } from "../pod-shape";

/** A pod that holds room on a node: it is bound there, or on its way. */
export interface Resident extends Presence {
  readonly uid: string;
  readonly name: string;
  readonly createdAt: string;
  readonly nodeName: string;
  /** A nominated pod waits for the pods that it preempted to go, and may yet end up elsewhere. */
  readonly state: "staying" | "terminating" | "nominated";
}

export function residentOf(
  pod: Pod,
  nodeName: string,
  { requests, hostPorts, namespace, labels, priority, terms, claims }: Presence = presenceOf(pod),
): Resident {
  const { uid, name, creationTimestamp: createdAt, deletionTimestamp } = pod.metadata;
  const state = deletionTimestamp ? "terminating" : "staying";
  // Spelled out, since an object made by spreading takes more memory, and there is one for every pod.
  return {
    uid,
    name,
    createdAt,
    nodeName,
    state,
    requests,
    hostPorts,
    namespace,
    labels,
    priority,
    terms,
    claims,
  };
}
