import { jsonEqual, type Pod } from "@reddwarf/core";
import { type Presence, presenceOf } from "../pod-shape";

interface Identity {
  readonly uid: string;
  readonly name: string;
  /** In seconds since 1970. */
  readonly createdAt: number;
}

/** A nominated pod waits for the pods that it preempted to go, and may yet end up elsewhere. */
type State = "staying" | "terminating" | "nominated";

/**
 * A pod that holds room on a node: it is bound there, or on its way. This is all that is kept of it, and the
 * pods of one template share their `presence`.
 */
export class Resident implements Identity, Omit<Presence, "annotations"> {
  readonly uid: string;
  readonly name: string;
  readonly namespace: string;
  readonly createdAt: number;

  constructor(
    { uid, name, createdAt }: Identity,
    readonly nodeName: string,
    readonly state: State,
    readonly presence: Presence,
  ) {
    this.uid = uid;
    this.name = name;
    this.namespace = presence.namespace;
    this.createdAt = createdAt;
  }

  get labels(): Presence["labels"] {
    return this.presence.labels;
  }

  get priority(): number {
    return this.presence.priority;
  }

  get requests(): Presence["requests"] {
    return this.presence.requests;
  }

  get hostPorts(): Presence["hostPorts"] {
    return this.presence.hostPorts;
  }

  get terms(): Presence["terms"] {
    return this.presence.terms;
  }

  get claims(): Presence["claims"] {
    return this.presence.claims;
  }

  with({ nodeName = this.nodeName, state = this.state, presence = this.presence }): Resident {
    return new Resident(this, nodeName, state, presence);
  }

  /** In all that can change about a pod that has a node. */
  equals({ nodeName, state, presence }: Resident): boolean {
    return this.nodeName === nodeName && this.state === state && jsonEqual(this.presence, presence);
  }
}

export function residentOf(pod: Pod, nodeName: string, presence = presenceOf(pod)): Resident {
  const { uid, name, creationTimestamp, deletionTimestamp } = pod.metadata;
  const createdAt = Math.floor(Date.parse(creationTimestamp) / 1000) || 0;
  return new Resident(
    { uid, name, createdAt },
    nodeName,
    deletionTimestamp ? "terminating" : "staying",
    presence,
  );
}
