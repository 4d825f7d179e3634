// The cluster's memory. `?at=` on a get or a list reads the past; this path says what changed.
import type { ApiObject } from "./object";

export const CHANGES_PATH = "/apis/reddwarf.io/v1alpha1/changes";
/** Stands for a Secret's value. It is no base64, so a masked Secret can't be written back by mistake. */
export const MASK = "***";

export interface Change {
  readonly revision: string;
  readonly time: string;
  readonly action: "created" | "updated" | "deleted";
  /** Such as `deployments.apps`. */
  readonly resource: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly user: string;
  /** Its User-Agent. */
  readonly client: string;
  /** False for the cluster's own daemons, and for ServiceAccounts unless they use a person's tool. */
  readonly isByPerson: boolean;
  /** One line. It never holds a Secret's value. */
  readonly summary: string;
  /** With `objects=true`: the object before, unless it was created. */
  readonly before?: ApiObject;
  /** With `objects=true`: the object afterwards, unless it was deleted. */
  readonly after?: ApiObject;
}

export interface ChangeList {
  readonly kind: "ChangeList";
  readonly apiVersion: string;
  readonly metadata: {
    /** The revision up to which changes were looked for. */
    readonly resourceVersion: string;
    /** Where there are more: give it as `before`. */
    readonly continue?: string;
  };
  /** The earliest time that `at` takes. */
  readonly keptSince: string;
  /** Newest first. */
  readonly items: readonly Change[];
}
